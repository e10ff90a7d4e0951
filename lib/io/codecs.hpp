// A decoder and an encoder per format. Encoders are given interleaved RGB rows that the CPU can read,
// of a type, size and channel count that formats.cpp allows.
#pragma once

#include <string_view>

#include "decoding.hpp"
#include "output_file.hpp"

namespace halotile::io {

inline constexpr std::string_view kPngSignature = "\x89PNG\r\n\x1a\n";
inline constexpr std::string_view kJpegSignature = "\xff\xd8\xff";
inline constexpr std::string_view kNpySignature = "\x93NUMPY";

bool looks_like_pnm(std::string_view bytes);
bool looks_like_pfm(std::string_view bytes);
bool looks_like_webp(std::string_view bytes);
bool looks_like_tga(std::string_view bytes);
bool looks_like_tiff(std::string_view bytes);

using Decoder = void(Decoding& file);
Decoder decode_png, decode_jpeg, decode_npy, decode_pnm, decode_bmp, decode_tga, decode_hdr, decode_gif,
    decode_psd, decode_tiff, decode_webp, decode_pfm;

using Encoder = void(const ConstView& image, const WriteOptions& options, OutputFile& file);
Encoder encode_png, encode_jpeg, encode_npy, encode_pnm, encode_bmp, encode_tga, encode_hdr, encode_tiff,
    encode_webp, encode_pam, encode_pfm;

}  // namespace halotile::io
