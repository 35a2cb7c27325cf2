"""What the kernels need from LLVM that numba has no word for."""

from typing import Any

from llvmlite import ir as llvm
from numba import extending, types

FEW_ROWS = 64

# A caller passes one argument fewer than the function takes, which a type checker cannot see.
_intrinsic: Any = extending.intrinsic


@_intrinsic
def ones(_: Any, word: Any) -> Any:
    """The number of set bits."""
    return types.uint64(types.uint64), lambda _, builder, __, arguments: builder.ctpop(arguments[0])


@_intrinsic
def those_below(_: Any, codes: Any, first: Any, code: Any) -> Any:
    """A bit for each of the `FEW_ROWS` codes from `first`, set if it is below `code`: a few vector instructions."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        start = builder.gep(context.make_array(codes)(context, builder, arguments[0]).data, [arguments[1]])
        vector = llvm.VectorType(llvm.IntType(32), FEW_ROWS)
        loaded = builder.load(builder.bitcast(start, vector.as_pointer()), align=4)
        single = builder.insert_element(vector(None), arguments[2], llvm.IntType(32)(0))
        repeated = builder.shuffle_vector(single, single, vector(None))
        return builder.bitcast(builder.icmp_unsigned("<", loaded, repeated), llvm.IntType(FEW_ROWS))

    return types.uint64(codes, types.uint64, types.uint32), emit
