/* Chooses and loads a function's image for a device. The builder puts this at the top of each library's source. */
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

/* Under names of our own, so that the source builds with CUDA's headers or without them. */
int dispatch_get_device(int *) __asm__("cudaGetDevice");
int dispatch_get_attribute(int *, int, int) __asm__("cudaDeviceGetAttribute");

enum {
    DISPATCH_MAX_DEVICES = 256,
    DISPATCH_CAPABILITY_MAJOR = 75,
    DISPATCH_CAPABILITY_MINOR = 76,
    DISPATCH_INVALID_DEVICE = 101,
    DISPATCH_NO_IMAGE = 209,
};

struct dispatch_image {
    int (*runs_on)(int major, int minor); /* NULL ends a list. */
    void (*entry)(void);
    int32_t (*create)(void **library); /* NULL where there is no kernel. */
    int32_t (*load)(void **library, int32_t device);
    void *library; /* One serves every device. */
};

struct dispatch_function {
    struct dispatch_image *images; /* Best first. */
    _Atomic(struct dispatch_image *) *ready;
};

static pthread_mutex_t dispatch_lock = PTHREAD_MUTEX_INITIALIZER;

/* A load that fails is not remembered, so the next call tries again. */
__attribute__((noinline, cold)) static int32_t dispatch_prepare(const struct dispatch_function *function, int device) {
    int major = 0, minor = 0;
    int32_t status = dispatch_get_attribute(&major, DISPATCH_CAPABILITY_MAJOR, device);
    if (!status) status = dispatch_get_attribute(&minor, DISPATCH_CAPABILITY_MINOR, device);
    if (status) return status;
    struct dispatch_image *image = function->images;
    while (image->runs_on && !image->runs_on(major, minor)) ++image;

    pthread_mutex_lock(&dispatch_lock);
    if (image->create && !atomic_load(&function->ready[device])) {
        if (!image->library) {
            void *library = NULL;
            status = image->create(&library);
            if (!status) image->library = library;
        }
        if (!status) status = image->load(&image->library, device);
    }
    if (!status) atomic_store(&function->ready[device], image);
    pthread_mutex_unlock(&dispatch_lock);
    return status;
}

/* A negative device is the current one. */
static inline int32_t dispatch_select(const struct dispatch_function *function, int device,
                                      struct dispatch_image **image) {
    int32_t status = device < 0 ? dispatch_get_device(&device) : 0;
    if (status) return status;
    if (device >= DISPATCH_MAX_DEVICES) return DISPATCH_INVALID_DEVICE;
    while (!(*image = atomic_load_explicit(&function->ready[device], memory_order_acquire)))
        if ((status = dispatch_prepare(function, device))) return status;
    return (*image)->runs_on ? 0 : DISPATCH_NO_IMAGE;
}
