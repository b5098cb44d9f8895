#include "stoker.h"

/* The build takes it from lua/stoker/internal/base/version.lua. */
const char *stoker_version(void) { return STK_VERSION; }
