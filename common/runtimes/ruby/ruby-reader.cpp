// SPDX-License-Identifier: MIT
// A fiber's control frames are an array at the end of its VM stack. Each call of vm_exec() runs
// those from one that is marked FINISH on.
#include "common/runtimes/ruby/ruby-reader.h"

#include "common/runtimes/ruby/ruby-loop.h"
#include "common/runtimes/ruby/ruby-names.h"
#include "common/runtimes/ruby/ruby-threads.h"

namespace perfplug::cruby {
namespace {

// VM_FRAME_MAGIC_*
enum class Kind : uint32_t {
    method = 0x11110001,
    block = 0x22220001,
    class_body = 0x33330001,
    file = 0x44440001,
    c_function = 0x55550001,
    c_block = 0x66660001,
    eval = 0x77770001,
    rescue = 0x78880001,
    dummy = 0x79990001,
};

// In the order of the list's words.
struct ControlFrame {
    uint64_t address, pc, iseq;
    Environment environment;

    Kind kind() const { return Kind(environment.flags & 0x7fff0001); }
    bool finishes_run() const { return environment.flags & 0x20; }
    // A file without a pc stands for a C extension that is being loaded.
    bool is_bookkeeping() const {
        return kind() == Kind::dummy || kind() == Kind::c_block || (kind() == Kind::file && !pc);
    }
    bool has_code() const {
        constexpr Kind kinds[] = {Kind::method, Kind::block, Kind::class_body,
                                  Kind::file,   Kind::eval,  Kind::rescue};
        return std::ranges::count(kinds, kind());
    }
};

// For all processes that run one file.
struct Shared {
    const Layout& layout;
    Loop loop;
    NameCache cache{};
};

class Reader final : public InterpreterReader {
public:
    Reader(const LoadedRuntime& loaded, std::shared_ptr<Shared> shared)
        : shared_(std::move(shared)),
          bias_(loaded.bias),
          machine_(loaded.elf.machine()),
          objects_(loaded.memory, shared_->layout),
          globals_(loaded, objects_),
          names_(objects_, globals_, shared_->cache) {}

    std::optional<frame_list> list_of(int32_t tid, const ThreadRegisters& registers) override;
    std::optional<frame_list> list_of_any_thread() override;
    std::vector<InterpretedFrame> name(const FrameCopy& copy) override;
    bool is_in_loop(uint64_t address) const override {
        return shared_->loop.vm_exec.contains(address - bias_);
    }
    bool is_in_core(uint64_t address) const override {
        return shared_->loop.vm_exec_core.contains(address - bias_);
    }

private:
    frame_list list_at(uint64_t anchor, int32_t to_context) const;
    InterpretedFrame name(const ControlFrame& frame, bool is_leaf, bool is_exact);

    std::shared_ptr<Shared> shared_;
    uint64_t bias_;
    uint16_t machine_;
    Objects objects_;
    Globals globals_;
    Names names_;
    std::optional<int32_t> context_from_pthread_;
};

frame_list Reader::list_at(uint64_t anchor, int32_t to_context) const {
    return {.anchor = anchor,
            .newest = {2, {to_context, context::newest_frame}},
            .caller = {},
            .stride = objects_.layout.frame_size,
            .array_start = {2, {to_context, context::stack}},
            .array_words = {2, {to_context, context::stack_words}},
            .words = {{1, {control_frame::pc}},
                      {1, {control_frame::iseq}},
                      {2, {control_frame::environment, environment::method}},
                      {2, {control_frame::environment, environment::outer}},
                      {2, {control_frame::environment, environment::flags}}}};
}

std::optional<frame_list> Reader::list_of(int32_t tid, const ThreadRegisters& registers) {
    const std::optional<ContextPointer> pointer =
        context_pointer_of(objects_, globals_.vm(), tid, registers.stack_pointer);
    if (!pointer) return std::nullopt;
    context_from_pthread_ = pointer->from_pthread;
    return list_at(pointer->address, 0);
}

// Only on x86-64 is a pthread_t the thread pointer.
std::optional<frame_list> Reader::list_of_any_thread() {
    if (machine_ != EM_X86_64 || !context_from_pthread_) return std::nullopt;
    return list_at(0, *context_from_pthread_);
}

InterpretedFrame Reader::name(const ControlFrame& frame, bool is_leaf, bool is_exact) {
    if (frame.kind() == Kind::c_function) {
        verify(!frame.iseq, "a C function has no instructions");
        return {names_.of_c_function(frame.environment)};
    }
    verify(frame.has_code(), "a frame is of a known kind");
    NameCache::Code& code = names_.code_at(frame.iseq, frame.pc);
    const Iseq::Body body = code.iseq.body();
    // YJIT sets the pc only before a call.
    verify(body.has_pc(frame.pc) || is_leaf, "a frame is within its instructions");
    verify(body.is_method() == (frame.kind() == Kind::method), "a frame is of its code's kind");
    verify(is_exact || !body.is_method() || names_.is_call_of(frame.iseq, frame.environment),
           "a frame has its method");
    return {.name = names_.of_code(code, frame.pc, frame.environment),
            .starts_run = frame.finishes_run(),
            .held_by_loop = {{{frame.address, frame.address}, {body.instructions, body.end()}}}};
}

std::vector<InterpretedFrame> Reader::name(const FrameCopy& copy) {
    names_.begin_stack();
    std::vector<InterpretedFrame> named;
    named.reserve(copy.frames.size());
    ControlFrame caller{}; // the nearest with instructions
    for (size_t i = copy.frames.size(); i-- > 0;) {
        const auto frame = std::bit_cast<ControlFrame>(copy.frames[i]);
        if (frame.is_bookkeeping()) continue;
        try {
            named.push_back(name(frame, i == 0, copy.is_exact));
        } catch (const Unverified&) {
            if (!copy.is_exact) throw;
            named.push_back({.starts_run = frame.has_code() && frame.finishes_run()});
        }
        if (frame.has_code())
            caller = frame;
        else
            named.back().held_by_loop = {
                {{caller.address, caller.address}, {caller.pc, caller.pc}}};
    }
    std::ranges::reverse(named);
    if (!copy.is_cut) extend_outermost_run(named);
    return named;
}

} // namespace

std::unique_ptr<InterpreterReader> make_reader(const LoadedRuntime& loaded) {
    return std::make_unique<Reader>(loaded, shared_by_readers<Shared>(loaded, [&] {
                                        return Shared{layout_of(loaded.elf), loop_of(loaded.elf)};
                                    }));
}

} // namespace perfplug::cruby
