// The masks, under the names that the axis `mask` has for them.
//
// allows(batch, head, q, k) says whether query q may attend to key k. It is all that a new mask
// needs, for every variant but closed_form.
//
// closed_form uses keys(q) and queries(k): the span outside which nothing is allowed. A span holds
// its own position, and neither end falls as that position rises. It may run past the sequence.
// solid() says whether everything inside it is allowed.
#pragma once

namespace masks {

struct Parameters {
  int seq;
  int window;
  int prefix;
  int dilation;
  int doc_length;

  __device__ bool solid() const { return true; }
};

// Both ends are included.
struct Span {
  int first;
  int last;
};

struct causal : Parameters {
  __device__ bool allows(int, int, int q, int k) const { return k <= q; }
  __device__ Span keys(int q) const { return {0, q}; }
  __device__ Span queries(int k) const { return {k, seq}; }
};

struct sliding_window : Parameters {
  __device__ bool allows(int, int, int q, int k) const { return k <= q && q - window <= k; }
  __device__ Span keys(int q) const { return {q - window, q}; }
  __device__ Span queries(int k) const { return {k, k + window}; }
};

struct prefix_lm : Parameters {
  __device__ bool allows(int, int, int q, int k) const { return k < prefix || k <= q; }
  __device__ Span keys(int q) const { return {0, max(q, prefix - 1)}; }
  __device__ Span queries(int k) const { return {k < prefix ? 0 : k, seq}; }
};

struct dilated_window : Parameters {
  // The remainders come before any &&, so that a tile needs one for each position, not each cell.
  __device__ bool allows(int, int, int q, int k) const {
    return phase(q) == phase(k) && q - window <= k && k <= q + window;
  }
  __device__ Span keys(int q) const { return {q - reach(), q + reach()}; }
  __device__ Span queries(int k) const { return keys(k); }
  __device__ bool solid() const { return dilation == 1; }
  __device__ int phase(int position) const { return unsigned(position) % dilation; }
  __device__ int reach() const { return window - window % dilation; }
};

struct document : Parameters {
  __device__ bool allows(int, int, int q, int k) const { return index(q) == index(k); }
  __device__ Span keys(int q) const { return {start(q), start(q) + doc_length - 1}; }
  __device__ Span queries(int k) const { return keys(k); }
  __device__ int index(int position) const { return unsigned(position) / doc_length; }
  __device__ int start(int position) const { return index(position) * doc_length; }
};

struct document_causal : document {
  __device__ bool allows(int, int, int q, int k) const { return index(q) == index(k) && k <= q; }
  __device__ Span keys(int q) const { return {start(q), q}; }
  __device__ Span queries(int k) const { return {k, start(k) + doc_length - 1}; }
};

}  // namespace masks
