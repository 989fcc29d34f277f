constexpr int kCount = 1000;

// Every second score is masked. `error` is a share of a typical score.
void scores(const float* x, float* y, float scale, float mask, float error) {
  for (int i = 0; i < kCount; ++i) y[i] = i % 2 == 0 ? mask : (x[i] + error) * scale;
}

void step(float* weights, float rate) {
  for (int i = 0; i < kCount; ++i) weights[i] -= rate;
}
