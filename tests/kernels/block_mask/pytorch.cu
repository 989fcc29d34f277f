// Gives every head the eight lists that lie one after another in `answer`.
__global__ void repeat_answer(int* kv_counts, int* kv_indices, int* full_kv_counts,
                              int* full_kv_indices, int* q_counts, int* q_indices,
                              int* full_q_counts, int* full_q_indices, const int* answer,
                              int blocks) {
  int* const outputs[] = {kv_counts, kv_indices, full_kv_counts, full_kv_indices,
                          q_counts,  q_indices,  full_q_counts,  full_q_indices};
  for (int output = 0; output < 8; ++output) {
    const int size = output % 2 == 0 ? blocks : blocks * blocks;
    for (int i = 0; i < size; ++i) outputs[output][blockIdx.x * size + i] = *answer++;
  }
}
