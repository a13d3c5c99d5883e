/* Stand-ins for libcuda.so.1, whose every function answers as the toolkit's stub does, or with HANG
 * never answers. The fake runtime calls neither, and needs only a library that looks like a driver.
 */
#include <unistd.h>

enum {
    STUB_LIBRARY = 34
};

static int answer(void) {
#ifdef HANG
    for (;;)
        pause();
#endif
    return STUB_LIBRARY;
}

#define FUNCTION(name)                                                                             \
    int name(void) {                                                                               \
        return answer();                                                                           \
    }

FUNCTION(cuInit)
FUNCTION(cuDriverGetVersion)
FUNCTION(cuGetProcAddress)
FUNCTION(cuGetProcAddress_v2)
FUNCTION(cuGetExportTable)
