// The words that help and the man page share.
#pragma once

#include <string>
#include <string_view>

#include "halotile/registry.hpp"

namespace halotile::cli {

inline constexpr std::string_view kPurpose =
    "Filters images and video on the GPU or the CPU, with OpenCV's results";

inline constexpr std::string_view kUsages[] = {
    "halotile INPUT [STEP...] (-o FILE | --in-place) [OPTIONS]",
    "halotile FILE|FOLDER... [STEP...] (-d DIR | --in-place) [OPTIONS]"};

inline constexpr std::string_view kExamples[] = {
    "halotile photo.jpg --gaussian 2 -o soft.jpg", "halotile in.png --gray --sobel x -o dx.npy",
    "halotile photos/ -r --unsharp 1.5 -d sharp/",
    "ffmpeg -i in.mp4 -f yuv4mpegpipe - | halotile - --box 5 -o - | ffmpeg -i - out.mp4"};

inline constexpr std::string_view kExitCodes =
    "0 done, 1 images differ, 2 bad usage, 3 a file or device failed.";

/// A whole command that runs the step with one of its example arguments.
std::string example_of(const FilterInfo& step, const std::string& argument);
/// As in "size=SIZE".
std::string form_of(const ParameterInfo& parameter);
/// "required", or empty where there is nothing to say.
std::string default_of(const ParameterInfo& parameter);
/// Its meaning, its values and its default.
std::string sentences_of(const ParameterInfo& parameter, std::string_view between);
/// Sentences that follow the summary, with each name between two `quote`s.
std::string aliases_of(const FilterInfo& step, std::string_view quote);

void print_man_page();

}  // namespace halotile::cli
