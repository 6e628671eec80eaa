// SPDX-License-Identifier: MIT
// A comment names the function that its line is in, and after an arrow all that the line calls.
// v8-tiers.js runs a copy of this in each tier. These brackets are not code: ) ] }
function checksum(x) {                                    // checksum
  for (let i = 0; i < 200; i++)                           // checksum
    x = (Math.imul(x, 1103515245) + (x >>> 7)) | 0;       // checksum
  return x;                                               // checksum
}                                                         // checksum
function tiny(x) { return x + 1 | 0; }                    // tiny

const brackets = /[/(]+class Fake {/, label = `}${"{"}(`;
class Shop {
  constructor(x) {                                        // Shop
    this.x = checksum(x);                                 // Shop > checksum
  }                                                       // Shop
  größe(x) {                                              // Shop.größe
    const first = checksum(x);                            // Shop.größe > checksum
    return first ^ this.total;                            // Shop.größe > Shop.get total
  }                                                       // Shop.größe
  get total() { return checksum(this.x); }                // Shop.get total > checksum
}

function Cart() {}
Cart.prototype.add = function (x) {                       // Cart.add
  for (let i = 0; i < 20; i++)                            // Cart.add
    x = bound(x);                                         // Cart.add > tiny
  return x;                                               // Cart.add
};                                                        // Cart.add
const cart = new Cart, bound = tiny.bind(null), text = "ab".repeat(200);

function* items(x) { yield checksum(x); }                 // items > checksum
function each(x) {                                        // each
  [x, x].forEach(                                         // each > (anonymous:34)
    y => { x ^= checksum(y); });                          // (anonymous:34) > checksum
  return x;                                               // each
}                                                         // each
function search(x) { return x ^ /(a|b)*c/y.test(text); }  // search
function count(x) { return spin(x); }                     // count

function serve(x) {                                       // serve
  const shop = new Shop(x);                               // serve > Shop
  x ^= shop.größe(x);                                     // serve > Shop.größe
  x ^= cart.add(x & 1023);                                // serve > Cart.add
  x ^= items(x).next().value;                             // serve > items
  x ^= each(x);                                           // serve > each
  x ^= search(x);                                         // serve > search
  return x ^ count(1000);                                 // serve > count
}                                                         // serve

return [serve, checksum, tiny, Shop, Shop.prototype.größe, Cart.prototype.add, each, search, count];
