// Launches 1,000 kernels, and ends without waiting for them.
#include <cstring>
#include <vector>

__global__ void saxpy(float a, const float* x, float* y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    y[i] += a * x[i];
}

int main(int, char** argv) {
    constexpr int count = 1 << 24;
    std::vector<float> ones(count, 1);
    float *x, *y;
    cudaMalloc(&x, count * sizeof(float));
    cudaMalloc(&y, count * sizeof(float));
    cudaMemset(y, 0, count * sizeof(float));
    cudaMemcpy(x, ones.data(), count * sizeof(float), cudaMemcpyHostToDevice);
    for (int i = 0; i < 1000; ++i) saxpy<<<count / 256, 256>>>(2, x, y);
    if (std::strcmp(argv[1], "reset") == 0) cudaDeviceReset();
    return 0;
}
