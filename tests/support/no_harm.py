# SPDX-License-Identifier: MIT
"""The invariant of repair: a stack keeps its leaf, its root and each caller that the code proves, and no frame
comes between two callers of which the code proves that one called the other.

harness.record() checks it on every recording that it makes. Roots go by their names, and frames by frame_rules.py.
"""
import collections
import itertools
import re

from frame_rules import binary_at

ROOT = re.compile(r"(_start|__libc_start_call_main|start_thread|_*clone3?|__start_context|"
                  r"runtime\.(goexit|mstart|rt0_go|mcall)(\.abi0)?)$")
FRAME = re.compile(r"\s*([0-9a-f]+) (.*) \((.*)\)$")
KERNEL = 1 << 63

Frame = collections.namedtuple("Frame", "offset name path")


def is_root(frame):
    return bool(ROOT.match(frame.name))


def user_chain(block, symfs):
    frames = [Frame(int(match[1], 16), match[2], symfs + match[3] if match[3].startswith("/") else match[3])
              for match in map(FRAME.match, block.splitlines()) if match]
    # A stale slot in the kernel's part can hold a user address, and a 32-bit kernel has low ones.
    start = max((index + 1 for index, frame in enumerate(frames) if frame.path.startswith("[kernel")), default=0)
    return tuple(itertools.dropwhile(lambda frame: not 0 < frame.offset < KERNEL, frames[start:]))


def chains_of(perfplug, *arguments):
    """The user frames of each sample, leaf first, with the paths that their binaries have here."""
    symfs = str(arguments[arguments.index("--symfs") + 1]) if "--symfs" in arguments else ""
    blocks = perfplug("script", "-q", "--no-inline", "-F", "ip,sym,dso", *arguments).stdout.split("\n\n")
    chains = {block: user_chain(block, symfs) for block in set(blocks)}
    return [chains[block] for block in blocks]


def without_doubts(chain):
    """Up to its first root, and without the slots that may be stale at this leaf."""
    binary = binary_at(chain[0].path)
    stale = binary.stale_slots(chain[0].offset) if binary else ()
    frames = [frame for index, frame in enumerate(chain) if index not in stale]
    return frames[:next((index + 1 for index, frame in enumerate(frames) if is_root(frame)), None)]


def proven_links(frames):
    """For each frame but the leaf, whether it must be on the stack if the one below it is."""
    binaries = [binary_at(frame.path) for frame in frames]
    after_call = [bool(binary) and binary.follows_call(frame.offset) for binary, frame in zip(binaries, frames)]
    # A return address can lie just past its function.
    framed = [bool(binary) and binary.has_frame(frame.offset - (index > 0))
              for index, (binary, frame) in enumerate(zip(binaries, frames))]
    links = [below and above for below, above in zip(framed, after_call[1:])]
    # A leaf without a frame hides its caller, but leaves the rest of the chain alone.
    if links and binaries[0] and after_call[1] and all(links[1:]) and is_root(frames[-1]):
        links[0] |= binaries[0].keeps_frame_pointer(frames[0].offset)
    return links


def has_root(chain):
    """Past a break, any word may look like a root. These two are on a stack only while they call."""
    def is_noise(frame):
        binary = binary_at(frame.path)
        return frame.name in ("start_thread", "__libc_start_call_main") and binary and not binary.follows_call(frame.offset)

    return is_root(chain[0]) or any(is_root(frame) and not is_noise(frame) for frame in chain[1:])


def harm_in(recorded, repaired):
    """What repair did wrong to one chain, or None."""
    if not recorded:
        return None
    if has_root(recorded) and not any(map(is_root, repaired)):
        return "lost its root"
    if repaired[:1] != recorded[:1]:
        return "lost its leaf"
    frames, at, binary = without_doubts(recorded), 0, binary_at(recorded[0].path)
    # Nothing in the chain shows that a leaf without a frame handles a signal, so repair is believed if it marks that.
    if binary and not binary.has_frame(recorded[0].offset) and "[missing]" in (frame.name for frame in repaired[1:3]):
        del frames[1:1 + binary.architecture.signal_slots]
    for index, (frame, is_proven) in enumerate(zip(frames[1:], proven_links(frames))):
        # Only the first frame that goes can be judged: what lies past a break was read from anywhere.
        if frame not in repaired[at + 1:]:
            return f"lost {frame.name}, a caller that the code proves" if is_proven else None
        below, at = at, repaired.index(frame, at + 1)
        # An inferred frame can equal the first recorded caller, in a recursion.
        if is_proven and index > 0 and at > below + 1 and repaired[below + 1] != repaired[below]:
            return f"gained {repaired[below + 1].name}, where {frame.name} called {repaired[below].name}"
    return None


def compare(recorded, repaired, needs_proof=True):
    """Raises AssertionError on harm, and if nothing could be judged. Returns how many chains have a proven caller.

    Code without frames, or a run too short to sample, proves no caller. Without `needs_proof` that passes, as
    long as some binary could be read.
    """
    if len(recorded) != len(repaired):
        raise AssertionError(f"repair turns {len(recorded)} samples into {len(repaired)}")
    for before, after in set(zip(recorded, repaired)):
        if harm := harm_in(before, after):
            raise AssertionError(f"a stack {harm}:\n{before}\n{after}")
    counts = collections.Counter(filter(None, recorded))
    proven = sum(count for chain, count in counts.items() if any(proven_links(without_doubts(chain))))
    paths = {frame.path for chain in counts for frame in chain if frame.path.startswith("/")}
    if not proven and (needs_proof or paths and not any(map(binary_at, paths))):
        raise AssertionError(f"no caller could be judged; the binaries are {sorted(paths)}")
    return proven


def check(perfplug, *arguments, **options):
    """`perfplug` runs the program, and `arguments` name the recording and its --symfs."""
    return compare(chains_of(perfplug, *arguments, "--no-plugin", "callchain"), chains_of(perfplug, *arguments), **options)
