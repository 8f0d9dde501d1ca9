import pytest

from gpuprof_nb.model.names import describe, short_name

NATIVE = "void at::native::vectorized_elementwise_kernel<4, at::native::"


@pytest.mark.parametrize(
    ("raw_name", "name"),
    [
        ("_Z4gemmIfLi4EEvPT_i", "void gemm<float, 4>(float*, int)"),
        ("_Z1fDF16_.kd", "f(_Float16)"),
        ("f(int) [clone .kd]", "f(int)"),
        ("f(int) (.kd)", "f(int)"),
        ("_Znot a name", "_Znot a name"),
    ],
)
def test_names_are_demangled_and_lose_amd_s_suffix(raw_name, name):
    assert describe(raw_name)[0] == name


@pytest.mark.parametrize(
    ("name", "short"),
    [
        ("void ns::(anonymous namespace)::gemm<float, (Layout)1>(float*, int)", "gemm"),
        ("void cutlass::Kernel2<cutlass_80_simt_sgemm_128x64>(Params)", "cutlass_80_simt_sgemm_128x64"),
        (NATIVE + "CUDAFunctor_add<float>>(int)", "vectorized_elementwise[add]"),
        (NATIVE + "AUnaryFunctor<float, binary_internal::MulFunctor<float>>>(int)", "vectorized_elementwise[Mul]"),
        (NATIVE + "GeluCUDAKernelImpl(at::TensorIteratorBase&)::{lambda()#1}>(int)", "vectorized_elementwise[Gelu]"),
        ("void at::native::reduce_kernel<512, ReduceOp<float, MeanOps<float>>>(int)", "reduce[Mean]"),
        ("void splitKreduce_kernel<32, MeanOps<float>>(int)", "splitKreduce_kernel"),
        ("copy[v1,cw51cXTLSUwv](Array<long long, 1, C>, long long)", "copy"),
        ("__main__::copy[abi:v1][abi:cw51cXTLSUwv](long long)", "copy"),
        ("triton_poi_fused_add_0", "triton_poi_fused_add_0"),
        ("a name, with <odd> text", "a name, with <odd> text"),
    ],
)  # fmt: skip
def test_short_names_say_what_a_kernel_does(name, short):
    assert short_name(name) == short


def test_the_runtime_s_own_kernels_are_told_from_the_user_s():
    assert describe("__amd_rocclr_fillBufferAligned.kd")[2] == "runtime"
    assert describe("fillBufferAligned.kd")[2] == "user"
