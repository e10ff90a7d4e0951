// A decoder and an encoder per format.
#pragma once

#include <string_view>

#include "decoding.hpp"
#include "encoder.hpp"
#include "lib/registry/npy_header.hpp"

namespace halotile::io {

inline constexpr std::string_view kPngSignature = "\x89PNG\r\n\x1a\n";
inline constexpr std::string_view kJpegSignature = "\xff\xd8\xff";
using registry::kNpySignature;

/// From this quality up, a JPEG's colour has the full resolution.
inline constexpr int kQualityOfFullColour = 90;
/// Throws InvalidArgument.
void check_jpeg_quality(int quality);
/// Whether a JPEG is one scan of grey or YCbCr. If so, throws what decoding it would, at a fraction of the
/// cost.
bool is_sound_plain_jpeg(std::string_view bytes);

bool looks_like_pnm(std::string_view bytes);
bool looks_like_pfm(std::string_view bytes);
bool looks_like_webp(std::string_view bytes);
bool looks_like_tga(std::string_view bytes);
bool looks_like_tiff(std::string_view bytes);

using Decoder = void(Decoding& file);
Decoder decode_png, decode_jpeg, decode_npy, decode_pnm, decode_bmp, decode_tga, decode_hdr, decode_gif,
    decode_psd, decode_tiff, decode_webp, decode_pfm;

MakeEncoder png_encoder, jpeg_encoder, tiff_encoder, npy_encoder, pnm_encoder, pam_encoder;
EncodeWhole encode_bmp, encode_tga, encode_hdr, encode_webp, encode_pfm;

}  // namespace halotile::io
