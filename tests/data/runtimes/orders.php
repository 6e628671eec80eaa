<?php
// SPDX-License-Identifier: MIT
// A service whose call graph and lines php-test.py knows. Under php-fpm, it serves one request.
namespace Store;

function crunch($x) {
    $i = 0;
    while (++$i < 40000) $x = ($x * 31 + 7) % 65521; // hot
    return $x;
}

function items() { yield crunch(1); yield crunch(2); }
function shelves() { yield from items(); }
function aisles() { yield from shelves(); }

trait Rendering {
    function render_page() {
        return array_map(fn($x) => crunch($x), [1, 2]); // calls
    }
}

class Shop {
    use Rendering;

    private $stock;

    static function restock() { while (true) \Fiber::suspend(crunch(1)); }
    function price_items() { foreach (aisles() as $item); }

    function handle_order() {
        $this->price_items();
        $this->render_page();
        if ($this->stock) $this->stock->resume();
        else ($this->stock = new \Fiber(self::restock(...)))->start();
    }
}

class Kiosk { use Rendering; }

function serve() {
    $shop = new Shop;
    echo "ready\n";
    for ($orders = 0; PHP_SAPI == "cli" || $orders < 4; $orders++) {
        $shop->handle_order();
        (new Kiosk)->render_page();
    }
}

serve();
