// A run's results as JSON, JUnit XML and HTML. Any bytes in a name come out as text.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "cli/compare/result.hpp"

namespace halotile::cli::judging {

using Emit = std::function<void(std::string_view)>;

void emit_json(const std::string& title, const Results& results, const Emit& emit);
void emit_junit(const std::string& title, const Results& results, const Emit& emit);
void emit_html(const std::string& title, const Results& results, const Emit& emit);

/// The files of page/, joined. The data follows them.
extern const std::string_view kPageStart;

}  // namespace halotile::cli::judging
