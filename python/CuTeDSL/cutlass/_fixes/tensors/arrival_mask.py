"""A pipeline on Blackwell signals blocks that are not its peers, even outside the cluster.

The DSL adds the masks of the other block of a pair, whether or not the blocks form pairs. If they do not, the first
mode of the cluster's layout has size 1, and only a stride of 0 there makes that other block the block itself.
"""

import re
from typing import Any

from cutlass_dsl_fixed.overlay import Original, wraps
from cutlass_dsl_fixed.upstream.fix_log import log_change

CHANGES_RESULTS = True
UPSTREAM_REPORT = 3658

# A first mode of size 1 whose stride is not 0, as in `(1,4,1,1):(1,1,4,4)`. To ask a layout for its shape would add
# operations to every program.
_HAS_A_FALSE_PEER = re.compile(r"\(+1\)*,[^:]*:\((?!\(*0\)*,)")


@wraps("cutlass.pipeline.sm100:PipelineTmaUmma._compute_mcast_arrival_mask")
def make_an_unpaired_block_its_own_peer(cta_layout_vmnk: Any, *args: Any, original: Original, **kwargs: Any) -> Any:
    from cutlass.cute import make_layout, repeat_like

    if _HAS_A_FALSE_PEER.match(str(cta_layout_vmnk)):
        log_change("arrival-mask", "keeps a pipeline from signalling blocks that are not its peers")
        shape, stride = cta_layout_vmnk.shape, cta_layout_vmnk.stride
        cta_layout_vmnk = make_layout(shape, stride=(repeat_like(0, shape[0]), *stride[1:]))
    return original(cta_layout_vmnk, *args, **kwargs)
