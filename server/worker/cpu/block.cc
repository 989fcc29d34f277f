#include "server/worker/cpu/block.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

namespace gpubench::worker {
namespace {

using cpu::kWarpSize;

void ForEachLane(unsigned lanes, const auto& action) {
  for (; lanes != 0; lanes &= lanes - 1) action(static_cast<unsigned>(std::countr_zero(lanes)));
}

bool Same(cpu::Site a, cpu::Site b) {
  return a.line == b.line && (a.file == b.file || std::strcmp(a.file, b.file) == 0);
}

}  // namespace

std::string Describe(cpu::Site site) {
  std::string_view file = site.file;
  if (file.starts_with("./")) file.remove_prefix(2);
  return fmt::format("{}:{}", file, site.line);
}

void Block::Begin(unsigned threads) {
  live_ = threads;
  warp_count_ = (threads + kWarpSize - 1) / kWarpSize;
  for (unsigned i = 0; i < warp_count_; ++i) warps_[i].live = ~0U;
  warps_[warp_count_ - 1].live >>= warp_count_ * kWarpSize - threads;
}

bool Block::ArriveAtBarrier(unsigned thread, bool vote, cpu::Site site) {
  if (at_barrier_ != 0 && !Same(site, barrier_site_)) return false;
  barrier_site_ = site;
  barrier_[at_barrier_++] = thread;
  yes_ += vote ? 1 : 0;
  TryBarrier();
  return true;
}

void Block::TryBarrier() {
  if (at_barrier_ == 0 || at_barrier_ < live_) return;
  for (unsigned i = 0; i < at_barrier_; ++i) MakeReady(barrier_[i]);
  votes_ = {.threads = std::exchange(at_barrier_, 0), .yes = std::exchange(yes_, 0)};
}

void Block::ArriveAtExchange(unsigned thread, cpu::Exchange& exchange) {
  Warp& warp = warps_[thread / kWarpSize];
  warp.exchanges[thread % kWarpSize] = &exchange;
  warp.exchanging |= 1U << thread % kWarpSize;
  TryExchange(thread / kWarpSize, thread % kWarpSize);
}

void Block::TryExchange(unsigned index, unsigned lane) {
  Warp& warp = warps_[index];
  const unsigned group = warp.exchanges[lane]->mask & warp.live;
  if ((group & ~warp.exchanging) != 0) return;
  std::array<unsigned long long, kWarpSize> values;
  values.fill(~0ULL);
  bool agreed = true;
  ForEachLane(group, [&](unsigned member) {
    values[member] = warp.exchanges[member]->value;
    agreed = agreed && (warp.exchanges[member]->mask & warp.live) == group;
  });
  if (!agreed) return;
  warp.exchanging &= ~group;
  ForEachLane(group, [&](unsigned member) {
    cpu::Exchange& exchange = *warp.exchanges[member];
    exchange.value = values[exchange.source % kWarpSize];
    exchange.present = group;
    if (exchange.all != nullptr) std::ranges::copy(values, exchange.all);
    MakeReady(index * kWarpSize + member);
  });
}

void Block::ReleaseAfterExit(unsigned index) {
  const Warp& warp = warps_[index];
  ForEachLane(warp.exchanging, [&](unsigned lane) {
    if ((warp.exchanging >> lane & 1) != 0) TryExchange(index, lane);
  });
  TryBarrier();
}

void Block::ArriveToConverge(unsigned thread, cpu::Site site, unsigned& lanes) {
  Warp& warp = warps_[thread / kWarpSize];
  warp.sites[thread % kWarpSize] = site;
  warp.active[thread % kWarpSize] = &lanes;
  warp.converging |= 1U << thread % kWarpSize;
}

void Block::Converge() {
  for (unsigned index = 0; index < warp_count_; ++index) {
    Warp& warp = warps_[index];
    const unsigned waiting = std::exchange(warp.converging, 0);
    ForEachLane(waiting, [&](unsigned lane) {
      ForEachLane(waiting, [&](unsigned other) {
        if (Same(warp.sites[lane], warp.sites[other])) *warp.active[lane] |= 1U << other;
      });
      MakeReady(index * kWarpSize + lane);
    });
  }
}

std::string Block::DescribeDeadlock() const {
  std::string text;
  for (unsigned index = 0; index < warp_count_ && text.empty(); ++index) {
    const Warp& warp = warps_[index];
    if (warp.exchanging == 0) continue;
    text = fmt::format(
        "lanes {:#010x} of warp {} wait in a shuffle, vote or __syncwarp with the mask {:#010x}",
        warp.exchanging, index, warp.exchanges[std::countr_zero(warp.exchanging)]->mask);
  }
  if (at_barrier_ == 0) return text + ", which other lanes do not use";
  return fmt::format("{}, while {} of the {} live threads wait at the barrier at {}", text,
                     at_barrier_, live_, Describe(barrier_site_));
}

}  // namespace gpubench::worker
