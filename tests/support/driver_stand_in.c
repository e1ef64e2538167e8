/* Plays libcuda.so.1, as far as the DSL's queries and HardwareInfo use it, and keeps the real one's rules: nothing
   before cuInit or in a child forked after it, and no kernels without a context.
   GPUS lists "capability:multiprocessors", as in "90:132,80:108". */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { INVALID_VALUE = 1, NOT_INITIALIZED = 3, NO_DEVICE = 100, INVALID_DEVICE = 101, INVALID_CONTEXT = 201 };
enum { NOT_SUPPORTED = 801, INVALID_CLUSTER_SIZE = 912 };

static struct { int capability, multiprocessors; } gpus[8];
static int count;
static pid_t owner;
static _Thread_local long context; /* Its device, plus one. */

static int ready(void) { return owner == getpid() ? 0 : NOT_INITIALIZED; }
static int has(int device) { return ready() ? ready() : device < count ? 0 : INVALID_DEVICE; }
static int in_context(void) { return ready() ? ready() : context ? 0 : INVALID_CONTEXT; }

int cuInit(unsigned flags) {
    if (owner) return ready();
    const char *list = getenv("GPUS");
    for (int used; sscanf(list, "%d:%d%n", &gpus[count].capability, &gpus[count].multiprocessors, &used) == 2; ++count)
        list += used + (list[used] == ',');
    return count ? owner = getpid(), 0 : NO_DEVICE;
}
/* The CUDA runtime starts with this, and cannot go on here. With the real driver it would call cuInit next. */
int cuGetExportTable(void) { return cuInit(0), NOT_SUPPORTED; }
int cuDriverGetVersion(int *version) { return *version = 13000, 0; }
int cuGetErrorName(int error, const char **name) { return *name = "CUDA_ERROR_PLAYED", 0; }
int cuDeviceGetCount(int *number) { return *number = count, ready(); }
int cuDeviceGet(int *device, int ordinal) { return *device = ordinal, has(ordinal); }
int cuDeviceTotalMem(size_t *bytes, int device) { return *bytes = (size_t)80 << 30, has(device); }
int cuDeviceGetName(char *name, int room, int device) {
    return snprintf(name, room, "Played %d", gpus[device].multiprocessors), has(device);
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
    enum { MULTIPROCESSORS = 16, L2 = 38, MAJOR = 75, MINOR = 76, SHARED = 81, SHARED_FOR_A_BLOCK = 97, UNKNOWN = 140 };
    if (has(device)) return has(device);
    int capability = gpus[device].capability, shared = (capability == 80 ? 164 : capability / 10 == 8 ? 100 : 228) << 10;
    switch (attribute) {
    case MULTIPROCESSORS: return *value = gpus[device].multiprocessors, 0;
    case L2: return *value = gpus[device].multiprocessors << 19, 0;
    case MAJOR: return *value = capability / 10, 0;
    case MINOR: return *value = capability % 10, 0;
    case SHARED: return *value = shared, 0;
    case SHARED_FOR_A_BLOCK: return *value = shared - 1024, 0;
    default: return *value = attribute, attribute < UNKNOWN ? 0 : INVALID_VALUE;
    }
}

int cuDevicePrimaryCtxRetain(long *made, int device) { return *made = device + 1, has(device); }
int cuCtxSetCurrent(long chosen) { return context = chosen, ready(); }
int cuCtxGetCurrent(long *current) { return *current = context, ready(); }

int cuLibraryLoadData(long *library, const char *code) {
    return *library = 1, ready() ? ready() : memcmp(code, "\177ELF", 4) ? INVALID_VALUE : 0;
}
int cuLibraryEnumerateKernels(long *kernels) { return *kernels = 1, ready(); }
int cuKernelGetFunction(long *function) { return *function = 1, in_context(); }
int cuFuncSetAttribute(void) { return in_context(); }
int cuOccupancyAvailableDynamicSMemPerBlock(size_t *bytes) { return *bytes = 1024, in_context(); }
int cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks) { return *blocks = 1, in_context(); }

struct launch { unsigned size, other[7]; long stream; };

/* HardwareInfo's grid is one cluster wide. Larger clusters leave some multiprocessors unused, and a stream half. */
int cuOccupancyMaxActiveClusters(int *clusters, long function, const struct launch *launch) {
    if (in_context()) return in_context();
    if (gpus[context - 1].capability < 90 || launch->size > 16) return INVALID_CLUSTER_SIZE;
    int usable = gpus[context - 1].multiprocessors / (launch->stream ? 2 : 1) - (launch->size > 2 ? 12 : 0);
    return *clusters = usable / launch->size, 0;
}

static int not_supported(void) { return NOT_SUPPORTED; }
int cuGetProcAddress_v2(const char *name, void **function, int version, unsigned long flags, int *found) {
    void *played = dlsym(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD), name);
    if (found) *found = 0;
    return *function = played ? played : (void *)not_supported, 0;
}
