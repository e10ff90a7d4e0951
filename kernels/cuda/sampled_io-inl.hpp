// How the sampling kernels load and store.
//
// This and the two files of blocks that follow it have no include guard. The GPU, and the host in tests,
// include them after resize_taps-inl.hpp in the same way, and after cuda/sampling.hpp, with these
// declared:
//   void prefetch_bytes(first, bytes)
//   void fetch_parts(texture, x, y, Sample (&parts)[4])
//   void blend_texels(texture, x, y, float (&pixel)[kChannels])
//
// A block is a struct of static functions. Its threads all run `prepare`, which touches no image, then
// `gather`, and then `produce`, with a barrier after each.

template <class To, class From>
HALOTILE_MATH To same_bits(From value) {
  To result;
  memcpy(&result, &value, sizeof result);
  return result;
}

// The GPU converts between integers and f32 at an eighth of the rate at which it adds. In a sum with 1.5 *
// 2^23, the low bits hold the nearest integer.

template <class Sample>
HALOTILE_MATH float as_float(Sample sample) {
  if constexpr (std::is_same_v<Sample, float>) {
    return sample;
  } else {
    return same_bits<float>(same_bits<int>(0x1.8p23F) + sample) - 0x1.8p23F;
  }
}

HALOTILE_MATH int nearest_int(float value) {
  return same_bits<int>(value + 0x1.8p23F) - same_bits<int>(0x1.8p23F);
}

/// As to_sample, for a sum of such samples, which is no NaN unless they are f32.
template <class Sample>
HALOTILE_MATH Sample sum_as(float sum) {
  if constexpr (std::is_same_v<Sample, float>) {
    return to_sample<float>(sum);
  } else {
    return static_cast<Sample>(nearest_int(saturated(One<float>{}, sum, kTypeOf<Sample>)));
  }
}

/// Samples that move with one instruction, unless there are three.
template <class Sample, int kCount>
struct alignas(sizeof(Sample) * (kCount == 3 ? 1 : kCount)) Bundle {
  Sample at[kCount];
};

template <class Sample>
HALOTILE_MATH const Sample* row_of(const SampledInput& in, int row) {
  return reinterpret_cast<const Sample*>(in.data + std::int64_t{row} * in.pitch);
}

template <class Sample>
HALOTILE_MATH Sample* row_of(const SampledOutput& out, int row) {
  return reinterpret_cast<Sample*>(out.data + std::int64_t{row} * out.pitch);
}

/// From memory or from the texture. `column` counts samples; if it or `row` is negative, `fill` stands in.
template <class Sample>
HALOTILE_MATH Sample sample_at(const SampledInput& in, int column, int row, Sample fill) {
  if (column < 0 || row < 0) return fill;
  if (in.texture == 0) return row_of<Sample>(in, row)[column];
  const int samples = texel_samples(in.channels);
  Sample parts[4];
  fetch_parts(in.texture, column >> samples / 2, row, parts);
  const int part = column & (samples - 1);
  return part < 2 ? (part == 0 ? parts[0] : parts[1]) : (part == 2 ? parts[2] : parts[3]);
}

/// Negative for kOutside.
HALOTILE_MATH int column_of(const SampledInput& in, int x, int channel) { return x * in.channels + channel; }

/// Calls `visit` with a zero of the type's C++ type, on the host.
template <class Visit>
void with_host_sample(Type type, Visit visit) {
  if (type == Type::f32) return visit(float{});
  if (type == Type::u8) return visit(std::uint8_t{});
  if (type == Type::u16) return visit(std::uint16_t{});
  visit(std::int16_t{});
}
