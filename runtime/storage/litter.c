#include "storage/litter.h"

#include <string.h>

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

/* Not strncasecmp, which depends on the locale. */
static bool matches(const char *text, pattern wanted) {
    for (size_t i = 0; i < wanted.length; i++) {
        bool is_capital = text[i] >= 'A' && text[i] <= 'Z';
        if (text[i] != wanted.text[i] && !(is_capital && text[i] - 'A' + 'a' == wanted.text[i]))
            return false;
    }
    return true;
}

static bool is_litter_name(const char *name, size_t length) {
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
    for (const char *name = path; *name; name += *name == '/') {
        size_t length = strcspn(name, "/");
        if (is_litter_name(name, length)) return true;
        name += length;
    }
    return false;
}
