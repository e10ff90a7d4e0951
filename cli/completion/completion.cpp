// halotile completion SHELL, and the answers that its scripts ask for.
//
// `halotile completion --after WORD...` is given the arguments up to the cursor. Its first line says whether
// the shell should add `files` or `folders`, or offer only `words`. Each further line is a word, a tab and a
// description; it replaces what follows the last comma, equals sign or colon.
#include <fmt/core.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/common/messages.hpp"
#include "completion_scripts.hpp"
#include "halotile/error.hpp"
#include "halotile/registry.hpp"
#include "lib/registry/text.hpp"

namespace halotile::cli {
namespace {

class Offer {
 public:
  explicit Offer(std::string_view typed) : tail_(typed.substr(typed.find_last_of(",=:") + 1)) {}

  void add(std::string_view word, std::string_view description = {}) {
    if (word.starts_with(tail_)) lines_ += fmt::format("{}\t{}\n", word, description);
  }
  void add_all(const std::vector<std::string>& words) {
    for (const std::string& word : words) add(word);
  }
  void add_files() { kind_ = "files"; }
  void add_folders() { kind_ = "folders"; }
  void print() const { fmt::print("{}\n{}", kind_, lines_); }

 private:
  std::string_view tail_;
  std::string_view kind_ = "words";
  std::string lines_;
};

void offer_steps(Offer& offer, const std::string& prefix) {
  for (const std::string& name : step_names()) offer.add(prefix + name, find_filter(name)->summary);
}

void offer_commands(Offer& offer) {
  for (const Command& command : commands()) offer.add(command.name, command.summary);
}

/// For a placeholder such as FILE, DIR or "one|other".
void offer_placeholder(Offer& offer, std::string_view placeholder) {
  if (placeholder.contains('|')) {
    for (const std::string_view word : registry::words(placeholder, "|")) offer.add(word);
  } else if (placeholder.contains("DIR")) {
    offer.add_folders();
  } else if (placeholder.contains("FILE")) {
    offer.add_files();
  }
}

void offer_option_value(Offer& offer, const Option& option, std::string_view typed) {
  if (option.choices.empty()) return offer_placeholder(offer, option.placeholder);
  // The choices of "WxH:FORMAT" are those of its last part.
  if (typed.contains(':') == option.placeholder.contains(':')) offer.add_all(option.choices);
}

void offer_step_value(Offer& offer, const FilterInfo& step, std::string_view typed) {
  const std::size_t comma = typed.rfind(',');
  const std::string_view part = typed.substr(comma + 1);
  for (const ParameterInfo& parameter : step.parameters) {
    const bool at_value =
        comma == std::string_view::npos ? parameter.main : part.starts_with(parameter.name + "=");
    if (at_value && !part.contains(':')) offer.add_all(parameter.choices);
    if (at_value && parameter.takes_file) offer.add_files();

    const std::string key = parameter.name + (parameter.placeholder.empty() ? "" : "=");
    const bool at_key = comma != std::string_view::npos && !part.contains('=') && !parameter.main;
    if (at_key && !typed.substr(0, comma).contains("," + key)) offer.add(key, parameter.summary);
  }
}

class Completion {
 public:
  explicit Completion(Arguments words)
      : before_(words.first(words.size() - 1)),
        typed_(words.back()),
        command_(before_.empty() ? nullptr : find_command(before_.front())),
        options_(command_ != nullptr ? command_->options() : filter_options()),
        takes_steps_(command_ == nullptr || command_->operands.contains("STEP...")) {}

  Offer offer() const {
    Offer offer(typed_);
    if (std::ranges::contains(before_, "--")) {
      offer.add_files();
    } else if (before_.empty() || !offer_value(offer, before_.back(), typed_)) {
      typed_.starts_with('-') ? offer_option(offer) : offer_operand(offer);
    }
    return offer;
  }

 private:
  const FilterInfo* step_of(std::string_view word) const {
    return takes_steps_ && word.starts_with("--") ? find_filter(word.substr(2)) : nullptr;
  }

  /// Returns whether `word` takes a value.
  bool offer_value(Offer& offer, std::string_view word, std::string_view value) const {
    if (const FilterInfo* step = step_of(word); step != nullptr && step->takes_argument()) {
      offer_step_value(offer, *step, value);
      return true;
    }
    const auto option = std::ranges::find_if(options_, [&](const Option& each) {
      return word == "--" + each.name || (!each.letter.empty() && word == "-" + each.letter);
    });
    if (option == options_.end() || option->placeholder.empty()) return false;
    offer_option_value(offer, *option, value);
    return true;
  }

  void offer_option(Offer& offer) const {
    const std::size_t end = typed_.find_first_of("=,");
    if (end == std::string_view::npos) {
      if (takes_steps_) offer_steps(offer, "--");
      for (const Option& option : options_) offer.add("--" + option.name, option.summary);
      offer.add("--help", "Print the usage");
    } else if (typed_[end] == '=') {
      offer_value(offer, typed_.substr(0, end), typed_.substr(end + 1));
    } else if (const FilterInfo* step = step_of(typed_.substr(0, end))) {
      offer_step_value(offer, *step, typed_);
    }
  }

  void offer_operand(Offer& offer) const {
    const std::string_view operands = command_ != nullptr ? std::string_view(command_->operands) : "FILE";
    if (operands == "[STEP]") {
      if (before_.size() > 1) return;
      offer_steps(offer, "");
      offer_commands(offer);
    } else if (operands.contains('|')) {
      if (before_.size() == 1) offer_placeholder(offer, operands);
    } else if (!operands.empty()) {
      offer.add_files();
    }
    if (before_.empty() && typed_.find_first_of(",=:") == std::string_view::npos) offer_commands(offer);
  }

  Arguments before_;
  std::string_view typed_;
  const Command* command_;
  std::vector<Option> options_;
  bool takes_steps_;
};

}  // namespace

int run_completion(Arguments arguments) {
  if (arguments.size() > 1 && arguments.front() == "--after") {
    Completion(arguments.subspan(1)).offer().print();
    return kDone;
  }
  const CommandLine line(arguments, {}, CommandLine::without_steps);
  if (line.has("help")) return print_help(arguments);
  for (const auto& [shell, script] : kCompletionScripts) {
    if (line.files().size() != 1 || line.files().front() != shell) continue;
    fmt::print("{}", script);
    return kDone;
  }
  throw InvalidArgument("name one shell. Usage: halotile completion " + find_command("completion")->operands);
}

}  // namespace halotile::cli
