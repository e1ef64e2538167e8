/* Follows dispatch.h in a TVM-FFI library. */
#include <tvm/ffi/c_api.h>

/* An image runs on the device of its first CUDA tensor, so that is the one to choose for. */
static int _dispatch_device_of(const TVMFFIAny *args, int32_t count) {
    for (const TVMFFIAny *arg = args; arg < args + count; ++arg) {
        const DLTensor *tensor = NULL;
        if (arg->type_index == kTVMFFIDLTensorPtr) tensor = arg->v_ptr;
        if (arg->type_index == kTVMFFITensor) tensor = (const DLTensor *)(arg->v_obj + 1);
        if (tensor && tensor->device.device_type == kDLCUDA) return tensor->device.device_id;
    }
    return -1;
}

static int _dispatch_call(const struct _dispatch_function *function, void *handle, const TVMFFIAny *args, int32_t count,
                          TVMFFIAny *result) {
    struct _dispatch_image *image;
    int32_t status = _dispatch_select(function, _dispatch_device_of(args, count), &image);
    if (!status) {
        int failed = ((TVMFFISafeCallType)image->entry)(handle, args, count, result);
        if (failed) _dispatch_refuse("%s: the call failed, and TVM-FFI's error says why", function->name);
        return failed;
    }
    /* Not the DSL's own kind of error, which holds only a number where the DSL is not imported. */
    TVMFFIErrorSetRaisedFromCStr("RuntimeError", _dispatch_error);
    return -1;
}
