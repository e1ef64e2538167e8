import ast

from edits import Replace
from places import Place

FIXES = ["gpu-facts"]

ATTRIBUTES = Place("cutlass_dsl/cutlass.py", "CutlassBaseDSL._generate_kernel_attrs")
SIGN_OF_A_CURE = ATTRIBUTES.find(ast.Attribute, "get_arch_enum")

EDITS = [
    Replace(
        ATTRIBUTES.find(ast.Assign, "max_smem_per_mp", "get_device_attribute"),
        """
        # Go by the target, as this machine may have another GPU or none. The
        # table leaves out the 1 KB that CUDA reserves for each block.
        target = self.get_arch_enum()
        max_smem_per_block = SMEM_CAPACITY_MAP[f"sm_{target.major}{target.minor}"]
        max_smem_per_mp = max_smem_per_block + 1024
        """,
    )
]
