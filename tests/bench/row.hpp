#pragma once

#include <optional>
#include <string>

namespace halotile::bench {

/// Another library's fastest way to do the same.
struct Peer {
  std::string name;
  double us = 0;
};

/// A row of the sweep beside the nearest row that has a target.
struct Relative {
  std::string neighbour;
  double cost = 0;  ///< Per byte moved, as a multiple of the neighbour's.
  double allowance = 0;
};

/// The times of one case, in microseconds per frame.
struct Row {
  std::string name;
  std::string type;
  std::string size;
  std::string border;  ///< "default" for the step's own.
  std::string image;   ///< What the frames show: "noise", or a file's name.
  int offset = 0;
  std::string device;
  std::string hardware;
  std::string memory;

  double us = 0;
  double copy_us = 0;                 ///< Of a plain copy that moves as many bytes.
  std::optional<double> stepwise_us;  ///< Of a chain's steps, one by one.
  std::optional<Peer> peer;
  std::optional<double> target;  ///< In copies.
  std::optional<Relative> relative;

  double copies() const { return us / copy_us; }
};

}  // namespace halotile::bench
