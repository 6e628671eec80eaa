// SPDX-License-Identifier: MIT
// Made by scripts/cpython-offsets. From 3.13 on, these are where _Py_DebugOffsets has the offsets.
#pragma once

#include "common/runtimes/cpython/layout.h"

namespace perfplug::python {

// clang-format off
inline constexpr std::pair<unsigned, Offsets> known_layouts[] = {
    {9, {.first_interpreter = 32, .next_interpreter = 0, .first_thread = 8, .next_thread = 8,
      .pthread = 176, .newest_frame = 24, .caller = 24, .code = 32, .position = 104, .state = 116,
      .instructions = 48, .name = 112, .file = 104, .first_line = 40, .line_table = 120, .type = 8,
      .type_name = 24, .item_count = 16, .bytes = 32, .text_length = 16, .text_state = 32,
      .ascii_text = 48}},
    {10, {.first_interpreter = 32, .next_interpreter = 0, .first_thread = 8,
      .next_thread = 8, .pthread = 176, .newest_frame = 24, .caller = 24, .code = 32,
      .position = 96, .state = 108, .instructions = 48, .name = 112, .file = 104, .first_line = 40,
      .line_table = 120, .type = 8, .type_name = 24, .item_count = 16, .bytes = 32,
      .text_length = 16, .text_state = 32, .ascii_text = 48}},
    {11, {.first_interpreter = 40, .next_interpreter = 0, .first_thread = 16,
      .next_thread = 8, .pthread = 152, .tid = 160, .cframe = 56, .newest_frame = 8, .caller = 48,
      .code = 32, .position = 56, .state = 69, .instructions = 184, .qualified_name = 128,
      .name = 120, .file = 112, .first_line = 72, .line_table = 136, .type = 8, .type_name = 24,
      .item_count = 16, .bytes = 32, .text_length = 16, .text_state = 32, .ascii_text = 48}},
    {12, {.first_interpreter = 40, .next_interpreter = 0, .first_thread = 72,
      .next_thread = 8, .pthread = 136, .tid = 144, .cframe = 56, .newest_frame = 0, .caller = 8,
      .code = 0, .position = 56, .state = 70, .instructions = 192, .qualified_name = 128,
      .name = 120, .file = 112, .first_line = 68, .line_table = 136, .type = 8, .type_name = 24,
      .item_count = 16, .bytes = 32, .text_length = 16, .text_state = 32, .ascii_text = 40}},
    {13, {.first_interpreter = 40, .next_interpreter = 64, .first_thread = 72,
      .next_thread = 168, .pthread = 192, .tid = 200, .newest_frame = 184, .caller = 232,
      .code = 240, .position = 248, .state = 264, .instructions = 344, .qualified_name = 296,
      .name = 288, .file = 280, .first_line = 312, .line_table = 304, .type = 360,
      .type_name = 376, .item_count = 520, .bytes = 528, .text_length = 552, .text_state = 544,
      .ascii_text = 560}},
    {14, {.first_interpreter = 40, .next_interpreter = 64, .first_thread = 72,
      .next_thread = 192, .pthread = 216, .tid = 224, .newest_frame = 208, .caller = 256,
      .code = 264, .position = 272, .state = 288, .instructions = 384, .qualified_name = 336,
      .name = 328, .file = 320, .first_line = 352, .line_table = 344, .instruction_copies = 392,
      .type = 408, .type_name = 424, .item_count = 600, .bytes = 608, .text_length = 632,
      .text_state = 624, .ascii_text = 640}},
    {15, {.first_interpreter = 40, .next_interpreter = 64, .first_thread = 72,
      .next_thread = 192, .pthread = 240, .tid = 248, .newest_frame = 208, .caller = 320,
      .code = 328, .position = 336, .state = 352, .instructions = 448, .qualified_name = 400,
      .name = 392, .file = 384, .first_line = 416, .line_table = 408, .instruction_copies = 456,
      .type = 472, .type_name = 488, .item_count = 696, .bytes = 704, .text_length = 728,
      .text_state = 720, .ascii_text = 736}},
};
// clang-format on

} // namespace perfplug::python
