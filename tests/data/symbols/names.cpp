// SPDX-License-Identifier: MIT
// Names that need demangling, and inlined members.
namespace shapes {

volatile int sink;

template <class T>
struct Box {
    __attribute__((noinline)) explicit Box(T value) : value(value) { sink = 1; }
    __attribute__((always_inline)) T doubled() const { return value * sink * 2; }
    __attribute__((noinline)) T operator()(int times) const { return doubled() * times; }
    T value;
};

namespace {
__attribute__((noinline)) int nameless(int value) {
    const auto twice = [](int x) __attribute__((noinline)) {
        return x * sink;
    };
    return twice(value) + 1;
}
} // namespace

} // namespace shapes

int main(int count, char**) {
    delete new volatile int(count);
    return int(shapes::Box<long>(count)(count)) + shapes::nameless(count);
}
