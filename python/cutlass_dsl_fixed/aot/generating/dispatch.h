/* Chooses and loads a function's image for a device. The builder puts this at the top of each library's source.
 * Names here begin with an underscore, as a library's own cannot. */
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

/* The DSL's shared runtime has CUDA's calls with a prefix. */
#ifndef DISPATCH_CUDA_PREFIX
#define DISPATCH_CUDA_PREFIX ""
#endif
/* Under names of our own, so that the source builds with CUDA's headers or without them. */
int _dispatch_get_device(int *) __asm__(DISPATCH_CUDA_PREFIX "cudaGetDevice");
int _dispatch_get_attribute(int *, int, int) __asm__(DISPATCH_CUDA_PREFIX "cudaDeviceGetAttribute");
const char *_dispatch_error_name(int) __asm__("cuda_dialect_get_error_name"); /* Both of the DSL's runtimes have it. */

enum {
    DISPATCH_MAX_DEVICES = 256,
    DISPATCH_CAPABILITY_MAJOR = 75,
    DISPATCH_CAPABILITY_MINOR = 76,
    DISPATCH_INVALID_VALUE = 1,
    DISPATCH_NO_DRIVER = 35,
    DISPATCH_NO_DEVICE = 100,
    DISPATCH_INVALID_DEVICE = 101,
    DISPATCH_NO_IMAGE = 209,
    DISPATCH_DOES_NOT_FIT = 20032, /* Not a CUDA status: an extent or a size was too large for 32 bits. */
};

struct _dispatch_image {
    int (*runs_on)(int major, int minor); /* NULL ends a list. */
    void (*entry)(void);
    int32_t (*create)(void **library); /* NULL where there is no kernel. */
    int32_t (*load)(void **library, int32_t device);
    void *library; /* A cudaLibrary_t, shared by all devices. */
};

struct _dispatch_function {
    const char *name, *archs;
    struct _dispatch_image *images; /* Best first. */
    _Atomic(struct _dispatch_image *) *ready; /* By device: the loaded image, or NULL before the first call. */
};

#define DISPATCH_FUNCTION(table, name, archs, ...)                                \
    static struct _dispatch_image table##_rows[] = {__VA_ARGS__};                 \
    static _Atomic(struct _dispatch_image *) table##_ready[DISPATCH_MAX_DEVICES]; \
    static const struct _dispatch_function table = {name, archs, table##_rows, table##_ready}

static pthread_mutex_t _dispatch_lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local char _dispatch_error[512];

__attribute__((noinline, cold, format(printf, 1, 2))) static int32_t _dispatch_refuse(const char *format, ...) {
    va_list values;
    va_start(values, format);
    vsnprintf(_dispatch_error, sizeof _dispatch_error, format, values);
    va_end(values);
    return DISPATCH_INVALID_VALUE;
}

static inline int32_t _dispatch_report(const char *name, int32_t status) {
    if (status == DISPATCH_DOES_NOT_FIT)
        _dispatch_refuse("%s: an extent, or a size that is the product of extents, does not fit in 32 bits. "
                         "In the kernel, read each extent as Int64(t.shape[0]), and multiply those", name);
    else if (status == DISPATCH_NO_DRIVER)
        _dispatch_refuse("%s: CUDA error 35, since there is no NVIDIA driver, or it is too old for this CUDA runtime",
                         name);
    else if (status == DISPATCH_NO_DEVICE)
        _dispatch_refuse("%s: CUDA error 100, since the driver finds no GPU. Check CUDA_VISIBLE_DEVICES", name);
    else if (status)
        _dispatch_refuse("%s: CUDA error %d (%s)", name, (int)status, _dispatch_error_name(status));
    return status;
}

/* A load that fails is not remembered, so the next call tries again. */
__attribute__((noinline, cold))
static int32_t _dispatch_prepare(const struct _dispatch_function *function, int device) {
    int major = 0, minor = 0;
    int32_t status = _dispatch_get_attribute(&major, DISPATCH_CAPABILITY_MAJOR, device);
    if (!status) status = _dispatch_get_attribute(&minor, DISPATCH_CAPABILITY_MINOR, device);
    if (status) return status;
    struct _dispatch_image *image = function->images;
    while (image->runs_on && !image->runs_on(major, minor)) ++image;

    pthread_mutex_lock(&_dispatch_lock);
    if (image->create && !atomic_load(&function->ready[device])) {
        if (!image->library) {
            void *library = NULL;
            status = image->create(&library);
            if (!status) image->library = library;
        }
        if (!status) status = image->load(&image->library, device);
    }
    if (!status) atomic_store(&function->ready[device], image);
    pthread_mutex_unlock(&_dispatch_lock);
    return status;
}

/* A negative device is the current one. Where no image fits, it succeeds with the end of the list. */
static inline int32_t _dispatch_find(const struct _dispatch_function *function, int device,
                                     struct _dispatch_image **image) {
    int32_t status = device < 0 ? _dispatch_get_device(&device) : 0;
    if (!status && device >= DISPATCH_MAX_DEVICES) status = DISPATCH_INVALID_DEVICE;
    while (!status && !(*image = atomic_load_explicit(&function->ready[device], memory_order_acquire)))
        status = _dispatch_prepare(function, device);
    return status;
}

__attribute__((noinline, cold))
static int32_t _dispatch_no_image(const struct _dispatch_function *function, int device) {
    int major = 0, minor = 0;
    if (device < 0) _dispatch_get_device(&device);
    _dispatch_get_attribute(&major, DISPATCH_CAPABILITY_MAJOR, device);
    _dispatch_get_attribute(&minor, DISPATCH_CAPABILITY_MINOR, device);
    _dispatch_refuse("%s: CUDA error 209, since it has no image for this device's arch. GPU %d is sm_%d%d, and the "
                     "function was built for %s", function->name, device, major, minor, function->archs);
    return DISPATCH_NO_IMAGE;
}

static inline int32_t _dispatch_select(const struct _dispatch_function *function, int device,
                                       struct _dispatch_image **image) {
    int32_t status = _dispatch_find(function, device, image);
    if (status || (*image)->runs_on) return _dispatch_report(function->name, status);
    return _dispatch_no_image(function, device);
}

static inline int32_t _dispatch_load(const struct _dispatch_function *function) {
    struct _dispatch_image *image;
    return _dispatch_select(function, -1, &image);
}

/* NULL ends the list. Returns the first failure, and leaves its text as the last error. */
static inline int32_t _dispatch_load_all(const struct _dispatch_function **functions) {
    int32_t first_failure = 0;
    for (struct _dispatch_image *image; *functions; ++functions) {
        int32_t status = (*functions)->images->runs_on ? _dispatch_find(*functions, -1, &image) : 0;
        if (!first_failure) first_failure = _dispatch_report((*functions)->name, status);
    }
    return first_failure;
}
