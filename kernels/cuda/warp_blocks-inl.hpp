// The blocks that run a Warping; see sampled_io-inl.hpp.

/// A thread takes one pixel in every eighth row of the tile. A warp's threads lie in 8x4 pixels, so that at
/// any angle they read few cache lines. With `kFiltered`, the texture unit interpolates wherever no border is
/// met.
template <class Sample, int kTaps, int kChannels, bool kFiltered = false>
struct WarpBlock {
  using Arguments = WarpArguments;
  using Pixel = Bundle<Sample, kChannels>;
  struct Shared {};

  /// A thread's pixels wait for memory one after another, so the rows under the whole tile are asked for
  /// first.
  static HALOTILE_MATH void prepare(const Arguments& args, Shared& /*shared*/, Point corner, int thread) {
    const Size span = args.prefetched;
    if (thread >= span.height) return;
    float x = 0;
    float y = 0;
    project(One<float>{}, args.how, as_float(corner.x + Arguments::kTile.width / 2),
            as_float(corner.y + Arguments::kTile.height / 2), x, y);
    float unused = 0;
    const int left = nearest_int(first_tap(One<float>{}, x, 1, unused)) - span.width / 2;
    const int row = nearest_int(first_tap(One<float>{}, y, 1, unused)) - span.height / 2 + thread;
    const int first = Max(left, 0);
    const int pixels = Min(left + span.width, args.how.image.width) - first;
    if (row < 0 || row >= args.how.image.height || pixels <= 0) return;
    prefetch_bytes(args.in.data + std::int64_t{row} * args.in.pitch + std::ptrdiff_t{first} * sizeof(Pixel),
                   pixels * int{sizeof(Pixel)});
  }

  static HALOTILE_MATH void gather(const Arguments& /*args*/, Shared& /*shared*/, Point /*corner*/,
                                   int /*thread*/) {}

  static HALOTILE_MATH void produce(const Arguments& args, const Shared& /*shared*/, Point corner,
                                    int thread) {
    const int x = corner.x + thread / 32 % 4 * 8 + thread % 8;
    if (x >= args.out.size.width) return;
    const int bottom = Min(corner.y + Arguments::kTile.height, args.out.size.height);
    HALOTILE_UNROLL(1)
    for (int y = corner.y + thread / 128 * 4 + thread / 8 % 4; y < bottom; y += 8) {
      const Pixel pixel = pixel_for(args, x, y);
      Sample* const to = row_of<Sample>(args.out, y) + std::ptrdiff_t{x} * kChannels;
      if (args.aligned) {
        *reinterpret_cast<Pixel*>(to) = pixel;
      } else {
        HALOTILE_UNROLL(4)
        for (int c = 0; c < kChannels; ++c) to[c] = pixel.at[c];
      }
    }
  }

 private:
  static HALOTILE_MATH Pixel pixel_for(const Arguments& args, int x, int y) {
    const One<float> d;
    const Warping& how = args.how;
    float from_x = 0;
    float from_y = 0;
    if (how.map == Warping::table) {
      const auto position =
          reinterpret_cast<const Bundle<float, 2>*>(args.table)[std::int64_t{y} * args.out.size.width + x];
      from_x = position.at[0];
      from_y = position.at[1];
    } else {
      project(d, how, as_float(x), as_float(y), from_x, from_y);
    }
    float fraction_x = 0;
    float fraction_y = 0;
    const int left = nearest_int(first_tap(d, from_x, kTaps, fraction_x));
    const int top = nearest_int(first_tap(d, from_y, kTaps, fraction_y));

    if (left >= 0 && top >= 0 && left <= how.image.width - kTaps && top <= how.image.height - kTaps) {
      if constexpr (kFiltered) {
        return filtered(args, from_x, from_y);
      } else if (args.aligned) {
        if constexpr (kReadsWords) {
          if (left >= kWordSlack && left <= how.image.width - kTaps - kWordSlack)
            return from_words(args, left, top, fraction_x, fraction_y);
        }
        return interpolated(fraction_x, fraction_y, [&](int i, int j) {
          return (reinterpret_cast<const Pixel*>(row_of<Sample>(args.in, top + j)) + left)[i];
        });
      }
    }
    if (how.is_beyond(left, top)) return pixel_at(args, kOutside, kOutside);
    int columns[kTaps];
    HALOTILE_UNROLL(8)
    for (int i = 0; i < kTaps; ++i) columns[i] = border_index(left + i, how.image.width, how.border);
    return interpolated(fraction_x, fraction_y, [&](int i, int j) {
      return pixel_at(args, columns[i], border_index(top + j, how.image.height, how.border));
    });
  }

  /// Each load of a warp meets several cache lines, so small pixels come in the whole words around their row.
  static constexpr int kRowBytes = kTaps * sizeof(Pixel);
  static constexpr bool kReadsWords = sizeof(Sample) == 1 && kChannels % 2 == 1 && kRowBytes >= 4;
  static constexpr int kWordSlack = 6 / kChannels;  // Pixels that those words may reach beyond the row.

  static HALOTILE_MATH Pixel from_words(const Arguments& args, int left, int top, float fraction_x,
                                        float fraction_y) {
    const auto read_row = [&](int j, float* samples) {
      const Sample* const first = row_of<Sample>(args.in, top + j) + std::ptrdiff_t{left} * kChannels;
      const int offset = static_cast<int>(reinterpret_cast<std::uintptr_t>(first) % 4);
      const auto* const words = reinterpret_cast<const std::uint32_t*>(first - offset);
      HALOTILE_UNROLL(24)
      for (int i = 0; i < kRowBytes; ++i) {
        const auto four =
            static_cast<std::uint32_t>((std::uint64_t{words[i / 4 + 1]} << 32 | words[i / 4]) >> 8 * offset);
        samples[i] = as_float(static_cast<Sample>(four >> i % 4 * 8));
      }
    };
    float sums[kChannels];
    interpolate<kTaps>(One<float>{}, fraction_x, fraction_y, read_row, sums);
    return rounded(sums, 1);
  }

  /// `read(i, j)` gives the window's pixels.
  template <class Read>
  static HALOTILE_MATH Pixel interpolated(float fraction_x, float fraction_y, Read read) {
    if constexpr (kTaps == 1) {
      return read(0, 0);
    } else {
      const auto read_row = [&](int j, float* samples) {
        HALOTILE_UNROLL(8)
        for (int i = 0; i < kTaps; ++i) {
          const Pixel pixel = read(i, j);
          HALOTILE_UNROLL(4)
          for (int c = 0; c < kChannels; ++c) samples[i * kChannels + c] = as_float(pixel.at[c]);
        }
      };
      float sums[kChannels];
      interpolate<kTaps>(One<float>{}, fraction_x, fraction_y, read_row, sums);
      return rounded(sums, 1);
    }
  }

  /// Either may be kOutside.
  static HALOTILE_MATH Pixel pixel_at(const Arguments& args, int x, int y) {
    if constexpr (kFiltered) {
      if (x >= 0 && y >= 0) return filtered(args, as_float(x), as_float(y));
    }
    Pixel pixel;
    if (kChannels != 3 && args.in.texture != 0 && x >= 0 && y >= 0) {
      Sample parts[4];
      fetch_parts(args.in.texture, x, y, parts);
      HALOTILE_UNROLL(4)
      for (int c = 0; c < kChannels; ++c) pixel.at[c] = parts[c];
      return pixel;
    }
    HALOTILE_UNROLL(4)
    for (int c = 0; c < kChannels; ++c)
      pixel.at[c] = sample_at(args.in, x * kChannels + c, y, static_cast<Sample>(args.how.fill));
    return pixel;
  }

  /// To the unit, a texel's centre lies at a half, and integers run from 0 to 1.
  static HALOTILE_MATH Pixel filtered(const Arguments& args, float x, float y) {
    float values[kChannels];
    blend_texels(args.in.texture, x + 0.5F, y + 0.5F, values);
    return rounded(values, opaque_of(kTypeOf<Sample>));
  }

  static HALOTILE_MATH Pixel rounded(const float (&values)[kChannels], float unit) {
    Pixel pixel;
    HALOTILE_UNROLL(4)
    for (int c = 0; c < kChannels; ++c) pixel.at[c] = sum_as<Sample>(values[c] * unit);
    return pixel;
  }
};

/// Calls `visit` with a value of the block that runs `pass`.
template <class Visit>
void with_warp_block(const WarpArguments& args, const Pass& pass, Visit visit) {
  with_host_sample(pass.in.type, [&]<class Sample>(Sample) {
    with_warp_shape(args.how.taps, pass.in.channels, [&]<class Taps, class Channels>(Taps, Channels) {
      if constexpr (Taps::value == 2 && Channels::value != 3 && !std::is_same_v<Sample, std::int16_t>) {
        if (args.in.texture != 0 && kernels::cuda::filters_texels(pass))
          return visit(WarpBlock<Sample, 2, Channels::value, true>{});
      }
      visit(WarpBlock<Sample, Taps::value, Channels::value>{});
    });
  });
}
