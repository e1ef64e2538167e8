"""Which releases' libcute_dsl_runtime.so can load a library. So far each has kept every function of the one before."""

from collections.abc import Set

from ...wheels.releases import RELEASES, is_known

# What each release's runtime exports beyond the one before it, if anything. The CUDA flavours do not differ.
# tools/add_release.py adds to it.
ADDED_IN = {
    "4.7.0": "CuteDSLRT_TVMFFISetRaisedCudaError CuteDSLRT_TVMFFISetRaisedCudaLaunchError",
    "4.8.0": """
        _cuLibraryGetGlobal _cuLibraryGetKernel _cuLibraryGetKernelCount _cuLibraryGetManaged _cuLibraryGetModule
        _cuLibraryGetUnifiedFunction _cuLibraryLoadData _cuLibraryLoadFromFile _cuLibraryUnload
        _cudaGetDeviceProperties _cudaLibraryGetKernelCount _cudaLibraryGetManaged _cudaLibraryGetUnifiedFunction
        _cudaLibraryLoadFromFile""",
    "4.9.0": """
        CuteDSLRT_Function_Get_Workspace_Argument_Count CuteDSLRT_Function_Get_Workspace_Requirements
        CuteDSLRT_NvJaxCutlassCallExecuteNoCudaGraph_v3 CuteDSLRT_NvJaxCutlassCallExecute_v3
        CuteDSLRT_NvJaxCutlassCallInstantiate_v3 CuteDSLRT_NvJaxCutlassCallPrepare_v3
        CuteDSLRT_NvJaxCutlassCallStateTypeId_v3 CuteDSLRT_NvJaxCutlassCallStateTypeInfo_v3
        CuteDSLRT_RegisterGlobalFunction _cuGraphKernelNodeGetParams _cuTensorMapEncodeIm2col
        _cuTensorMapEncodeIm2colWide _cuTensorMapReplaceAddress _cudaGraphAddKernelNode _cudaGraphAddKernelNodeManual
        _cudaGraphCreate _cudaGraphKernelNodeGetParams _cudaGraphKernelNodeSetParams
        cuda_dialect_assert_success_on_teardown""",
}


def oldest_runtime(undefined_symbols: Set[str], built_by: str) -> str:
    if not is_known(built_by):
        return built_by
    needed = [release for release, names in ADDED_IN.items() if not undefined_symbols.isdisjoint(names.split())]
    return needed[-1] if needed else RELEASES[0]
