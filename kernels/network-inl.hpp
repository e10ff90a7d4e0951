// Unrolls a network, for both devices. Include it as arithmetic-inl.hpp says, after kernels/network.hpp.
//
// An Order has `least(a, b)`, `most(a, b)`, and `other(a, b, least, turn)`, which gives the maximum when the
// minimum is known; `turn` counts the gates.

template <int kKind, class Order, class V, class Read>
HALOTILE_MATH void pass_gate(const Order& order, V* slots, const V* core, const Read& read, int turn, int a,
                             int b, int low, int high) {
  if constexpr (kKind == Gate::sample) {
    slots[low] = read(a, b);
  } else if constexpr (kKind == Gate::held) {
    slots[low] = core[a];
  } else if constexpr (kKind == Gate::least) {
    slots[low] = order.least(slots[a], slots[b]);
  } else if constexpr (kKind == Gate::most) {
    slots[high] = order.most(slots[a], slots[b]);
  } else if constexpr (kKind == Gate::both) {
    const V least = order.least(slots[a], slots[b]);
    slots[high] = order.other(slots[a], slots[b], least, turn);
    slots[low] = least;
  }
}

template <int kValue>
inline constexpr int kConstant = kValue;

template <std::uint64_t... kGates, class Order, class V, class Read, int... kTurn>
HALOTILE_MATH void pass_gates(const Order& order, V* slots, const V* core, const Read& read,
                              std::integer_sequence<int, kTurn...>) {
  (pass_gate<Gate::field(kGates, 0)>(order, slots, core, read, kTurn, kConstant<Gate::field(kGates, 1)>,
                                     kConstant<Gate::field(kGates, 2)>, kConstant<Gate::field(kGates, 3)>,
                                     kConstant<Gate::field(kGates, 4)>),
   ...);
}

template <class Built, int kPage, class Order, class V, class Read, int... kTurn>
HALOTILE_MATH void pass_page(const Order& order, V* slots, const V* core, const Read& read,
                             std::integer_sequence<int, kTurn...> turns) {
  pass_gates<Built::template kPage<kPage>.values[kTurn]...>(order, slots, core, read, turns);
}

template <class Built, class Order, class V, class Read, int... kPage, int... kOutput>
HALOTILE_MATH void pass_pages(const Order& order, const V* core, const Read& read, V* outputs,
                              std::integer_sequence<int, kPage...>, std::integer_sequence<int, kOutput...>) {
  V slots[Built::kSlots];
  (pass_page<Built, kPage>(order, slots, core, read, std::make_integer_sequence<int, Built::kPageGates>()),
   ...);
  ((outputs[kOutput] = slots[kConstant<Built::kOutputs.values[kOutput]>]), ...);
}

/// Runs the network of a Recipe. `read(column, row)` gives a sample's key.
template <class Recipe, class Order, class V, class Read>
HALOTILE_MATH void run_network(const Order& order, const Read& read, V* outputs, const V* core = nullptr) {
  using Built = Unrolled<Recipe>;
  pass_pages<Built>(order, core, read, outputs, std::make_integer_sequence<int, Built::kPages>(),
                    std::make_integer_sequence<int, Built::kOutputCount>());
}
