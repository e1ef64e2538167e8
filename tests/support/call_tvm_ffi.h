#include <stdio.h>
#include <stdlib.h>
#include <tvm/ffi/c_api.h>

static void call(TVMFFISafeCallType function, int threads) {
    TVMFFIAny args[] = {{kTVMFFIInt, .v_int64 = 5}, {kTVMFFIInt, .v_int64 = threads}, {kTVMFFIOpaquePtr}}, result = {0};
    if (!function(NULL, args, 3, &result)) return;
    TVMFFIObjectHandle raised;
    TVMFFIErrorMoveFromRaised(&raised);
    TVMFFIErrorCell *error = (TVMFFIErrorCell *)((TVMFFIObject *)raised + 1);
    printf("%.*s: %.*s\n", (int)error->kind.size, error->kind.data, (int)error->message.size, error->message.data);
}

#define CALL(name) \
    int __tvm_ffi_##name(void *, const TVMFFIAny *, int32_t, TVMFFIAny *); \
    call(__tvm_ffi_##name, atoi(argv[1]))
