#include "storage/litter.h"

#include <pthread.h>
#include <string.h>

#include "core/ascii.h"

typedef struct {
    const char *text;
    size_t length;
} pattern;

#define PATTERN(text)                                                                              \
    { text, sizeof(text) - 1 }

/* A small letter matches either case, and a capital only itself. No pattern may be a word that
 * someone would call a class. docs/reference/folders.md lists them. */
static const pattern NAMES[] = {
    /* Archivers */
    PATTERN("__macosx"),
    PATTERN("paxheader"),
    PATTERN("paxheaders"),
    PATTERN("@paxheader"),
    PATTERN("pax_global_header"),
    PATTERN("@longlink"),
    /* File servers */
    PATTERN("@eadir"),
    PATTERN("@tmp"),
    PATTERN("@sharebin"),
    PATTERN("#recycle"),
    PATTERN("#snapshot"),
    PATTERN("@recycle"),
    PATTERN("@recently-snapshot"),
    PATTERN("@transcode"),
    PATTERN("@__thumb"),
    PATTERN("~snapshot"),
    PATTERN("dfsrprivate"),
    PATTERN("_vti_cnf"),
    PATTERN("network trash folder"),
    PATTERN("Temporary Items"),
    PATTERN("thevolumesettingsfolder"),
    PATTERN("thefindbycontentfolder"),
    PATTERN(".@__thumb"),
    PATTERN(".appledouble"),
    PATTERN(".recycle"),
    PATTERN(".snapshot"),
    PATTERN(".snapshots"),
    PATTERN(".zfs"),
    /* Windows */
    PATTERN("$recycle.bin"),
    PATTERN("RECYCLER"),
    PATTERN("system volume information"),
    PATTERN("desktop.ini"),
    PATTERN("ehthumbs.db"),
    PATTERN("ehthumbs_vista.db"),
    /* macOS. Over SMB, a character that Windows forbids moves to the private use area. */
    PATTERN("icon\r"),
    PATTERN("icon\uF00D"),
    PATTERN(".documentrevisions-v100"),
    PATTERN(".fseventsd"),
    PATTERN(".spotlight-v100"),
    PATTERN(".temporaryitems"),
    /* Linux, and programmers' tools */
    PATTERN("lost+found"),
    PATTERN("__pycache__"),
    PATTERN(".git"),
    PATTERN(".hg"),
    PATTERN(".svn"),
    PATTERN(".ipynb_checkpoints"),
    PATTERN(".thumbnails"),
};

static const pattern BEGINNINGS[] = {
    PATTERN("._"),        PATTERN(".trash"),  PATTERN("paxheaders."),
    PATTERN("thumbs.db"), PATTERN("FOUND.0"), PATTERN("~$"),
};

/* A file's further streams, which become files of their own where there are no streams. */
static const pattern ENDINGS[] = {
    PATTERN("zone.identifier"), PATTERN("com.dropbox.attrs"), PATTERN("com.dropbox.attributes"),
    PATTERN("afp_afpinfo"),     PATTERN("afp_resource"),      PATTERN("@synoeastream"),
    PATTERN("@synoresource"),
};

static bool matches(const char *text, pattern wanted) {
    for (size_t i = 0; i < wanted.length; i++)
        if (text[i] != wanted.text[i] && stk_lower_case(text[i]) != wanted.text[i]) return false;
    return true;
}

/* A bit for each length that litter may have, by its first byte and by its last. Every file of a
 * dataset is judged at each start, and this clears nearly all of them without a comparison. */
static uint32_t lengths_by_first[256], lengths_by_last[256];

static uint32_t bit_of(size_t length) { return UINT32_C(1) << STK_MIN(length, 31); }

/* This bit is all that tells a capital from a small letter. */
static uint8_t caseless(char byte) { return (uint8_t)(byte | 0x20); }

static void note_lengths(void) {
    for (size_t i = 0; i < STK_COUNT(NAMES); i++)
        lengths_by_first[caseless(NAMES[i].text[0])] |= bit_of(NAMES[i].length);
    for (size_t i = 0; i < STK_COUNT(BEGINNINGS); i++)
        lengths_by_first[caseless(BEGINNINGS[i].text[0])] = UINT32_MAX;
    for (size_t i = 0; i < STK_COUNT(ENDINGS); i++)
        lengths_by_last[caseless(ENDINGS[i].text[ENDINGS[i].length - 1])] = UINT32_MAX;
}

static bool is_litter_name(const char *name, size_t length) {
    if (length == 0) return false;
    uint32_t possible =
        lengths_by_first[caseless(name[0])] | lengths_by_last[caseless(name[length - 1])];
    if (!(possible & bit_of(length))) return false;
    for (size_t i = 0; i < STK_COUNT(NAMES); i++)
        if (length == NAMES[i].length && matches(name, NAMES[i])) return true;
    for (size_t i = 0; i < STK_COUNT(BEGINNINGS); i++)
        if (length >= BEGINNINGS[i].length && matches(name, BEGINNINGS[i])) return true;
    for (size_t i = 0; i < STK_COUNT(ENDINGS); i++)
        if (length >= ENDINGS[i].length && matches(name + length - ENDINGS[i].length, ENDINGS[i]))
            return true;
    return false;
}

bool stk_is_litter(const char *path) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, note_lengths);
    for (const char *name = path; *name; name += *name == '/') {
        size_t length = strcspn(name, "/");
        if (is_litter_name(name, length)) return true;
        name += length;
    }
    return false;
}
