__global__ void twice(float* x, float* y, int n, int fault) { y[0] = undeclared_name; }
