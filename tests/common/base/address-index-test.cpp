// SPDX-License-Identifier: MIT
#include "common/base/address-index.h"

#include <random>

#include "tests/support/unit-test.h"

using namespace perfplug;

TEST(an_address_index_agrees_with_counting) {
    struct Item {
        uint64_t address;
    };
    std::mt19937_64 chance(1); // NOLINT(cert-msc32-c,cert-msc51-cpp): the same in every run
    for (const unsigned spread : {1, 8, 20, 64}) {
        for (const size_t count : {0, 1, 63, 64, 1000}) {
            const auto draw = [&] { return chance() >> (64 - 1 - chance() % spread); };
            std::vector<Item> items(count);
            for (Item& item : items) item.address = draw() | 8;
            std::ranges::sort(items, {}, &Item::address);
            const AddressIndex<Item, &Item::address> index(items);

            std::vector<uint64_t> addresses{0, UINT64_MAX};
            for (const Item& item : items)
                addresses.insert(addresses.end(), {item.address - 1, item.address, draw()});
            for (const uint64_t address : addresses)
                ck_assert_uint_eq(index.count_up_to(items, address),
                                  std::ranges::count_if(items, [&](const Item& item) {
                                      return item.address <= address;
                                  }));
        }
    }
}
