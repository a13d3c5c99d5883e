/* Prints GPU 0 as a fixture for the fake runtime: `build/tests/record > tests/devices/NAME.txt`. */
#include <cuda_runtime_api.h>
#include <stdio.h>

int main(void) {
    struct cudaDeviceProp properties;
    cudaError_t error = cudaGetDeviceProperties(&properties, 0);
    if (error != cudaSuccess) {
        fprintf(stderr, "cannot read GPU 0: %s\n", cudaGetErrorString(error));
        return 1;
    }
    printf("# Recorded from a real card. The numbered lines are values of cudaDeviceAttr.\n");
    printf("name %s\nmemory %zu\n", properties.name, properties.totalGlobalMem);
    for (int attribute = 1; attribute < cudaDevAttrMax; attribute++) {
        int value;
        if (cudaDeviceGetAttribute(&value, (enum cudaDeviceAttr)attribute, 0) == cudaSuccess)
            printf("%d %d\n", attribute, value);
    }
    return 0;
}
