#include "kernels/cpu/resize_tables.hpp"

#include <algorithm>
#include <new>

#include "kernels/host_lane.hpp"

namespace halotile::kernels::cpu {
namespace {

template <class T>
hwy::AlignedFreeUniquePtr<T[]> zeros(std::size_t count) {
  auto memory = hwy::AllocateAligned<T>(count);
  if (!memory) throw std::bad_alloc();
  std::fill_n(memory.get(), count, T{});
  return memory;
}

void lay_out(ResizeStrip& strip, const TapTable& across, int channels, int lanes) {
  const int samples = strip.width * channels;
  std::vector<int> sources;
  sources.reserve(samples);
  for (int x = strip.x; x < strip.x + strip.width; ++x) {
    for (int c = 0; c < channels; ++c) sources.push_back((across.first[x] - strip.input_x) * channels + c);
  }
  for (int to = 0, end = 0; to < samples; to = end) {
    int least = sources[to];
    int most = least;
    for (; end < std::min(to + lanes, samples); ++end) {
      if (std::max(most, sources[end]) - std::min(least, sources[end]) >= lanes) break;
      least = std::min(least, sources[end]);
      most = std::max(most, sources[end]);
    }
    strip.groups.push_back({least, to});
  }

  const std::size_t groups = strip.groups.size();
  strip.lanes = zeros<int>(groups * lanes);
  strip.weights = zeros<float>(groups * across.longest * lanes);
  for (std::size_t group = 0; group < groups; ++group) {
    const auto [from, to] = strip.groups[group];
    const int end = group + 1 < groups ? strip.groups[group + 1].to : samples;
    for (int lane = 0; lane < end - to; ++lane) {
      strip.lanes[group * lanes + lane] = sources[to + lane] - from;
      const float* weights = across.weights_of(strip.x + (to + lane) / channels);
      for (int tap = 0; tap < across.longest; ++tap)
        strip.weights[(group * across.longest + tap) * lanes + lane] = weights[tap];
    }
  }
}

}  // namespace

TapTable::TapTable(const Resizing& how, bool across, int outputs) {
  const Axis& axis = across ? how.across : how.down;
  if (axis.covers()) {
    for (int at = 0; at < outputs; ++at) longest = std::max(longest, host::cover_at(axis, at).count);
    for (int at = 0; at < outputs; ++at) {
      const host::Cover cover = host::cover_at(axis, at);
      first.push_back(cover.first);
      count.push_back(cover.count);
      for (int tap = 0; tap < longest; ++tap) weights.push_back(tap < cover.count ? cover.weight(tap) : 0);
    }
    return;
  }
  with_window(axis, [&](auto taps) {
    longest = taps;
    for (int at = 0; at < outputs; ++at) {
      float window[taps];
      first.push_back(host::window_at(axis, at, window));
      for (const float weight : window)
        weights.push_back(how.sums == Resizing::fixed ? host::fixed_weight(weight, across) : weight);
    }
  });
  count.assign(outputs, longest);
}

std::vector<int> TapTable::pack() {
  std::vector<int> before = first;
  for (int at = 0; at < std::ssize(first); ++at) first[at] = at * longest;
  return before;
}

std::vector<ResizeStrip> strips_of(const TapTable& across, int channels, int lanes, StripLimits limits) {
  const auto outputs = static_cast<int>(across.first.size());
  const auto span = [&](int x, int end) { return across.first[end - 1] + across.longest - across.first[x]; };
  // Strips are equally wide, in whole vectors where they are wide enough for that.
  const int count =
      std::max(outputs * channels / limits.output, span(0, outputs) * channels / limits.input) + 1;
  int width = (outputs + count - 1) / count;
  if (constexpr int kStep = 64; width > kStep) width = (width + kStep - 1) / kStep * kStep;

  std::vector<ResizeStrip> strips;
  for (int x = 0; x < outputs; x += width) {
    const int end = std::min(x + width, outputs);
    strips.push_back({x, end - x, across.first[x], span(x, end)});
    lay_out(strips.back(), across, channels, lanes);
  }
  return strips;
}

RowList::RowList(const TapTable& down) {
  for (std::size_t at = 0; at < down.first.size(); ++at) {
    const int first = down.first[at];
    for (int y = rows.empty() ? first : std::max(first, rows.back() + 1); y < first + down.count[at]; ++y)
      rows.push_back(y);
    starts.push_back(static_cast<int>(rows.size()) - 1 - (rows.back() - first));
  }
}

}  // namespace halotile::kernels::cpu
