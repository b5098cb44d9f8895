/* The INI dialect of AWS's shared files. */
#ifndef STK_STORAGE_REMOTE_INI_H
#define STK_STORAGE_REMOTE_INI_H

#include "core/base.h"

/* Finds a value in a text whose lines end in "\n". `kind` is the word that comes before the
 * section's name, such as "profile", which is also taken for granted. `parent` is the key that the
 * value is indented under, or NULL. The last of several values counts. Given no key, it gives the
 * section's name. The result's data is NULL if there is none. */
stk_bytes stk_ini_find(stk_bytes text, const char *kind, const char *section, const char *parent,
                       const char *key);

/* The text without white space or quotes around it. */
stk_bytes stk_ini_bare(stk_bytes text);

#endif
