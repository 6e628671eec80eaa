# SPDX-License-Identifier: MIT
# A service whose call graph and lines ruby-test.py knows. With "fork", a worker serves.
module Pricing
  def self.crunch(x)
    i = 0
    x = (x + i) & 65_535 while (i += 1) < 40_000 # hot
    x
  end
end

module Rendering
  def render_page
    "page" =~ /g/
    [[1]].each { |row| row.each { |x| Pricing.crunch(x) } } # calls
  end
end

class Shop
  @opened = "today"
  include Rendering

  def initialize
    @orders = 0
    @discount = ->(x) { Pricing.crunch(x) }
    @stock = Fiber.new { restock }
  end

  def restock = loop { Fiber.yield Pricing.crunch(1) }
  def price_items = [1, 2].sum { |x| @discount.call(x) }

  # Its last lines are beyond the first block of the index of lines.
  class_eval "def audit(x)\n#{"x += 1\n" * 200}Pricing.crunch(x)\nend", "audit.rb", 1

  def handle_order
    price_items
    render_page
    audit(1)
    @stock.resume
    Thread.new { ship }.join if (@orders += 1) % 8 == 0
  end

  # However fast the code is, the thread runs for long enough to be sampled.
  def ship
    finish = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID) + 0.004
    9999.times { Pricing.crunch(2) && Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID) > finish and break }
  end
end

def serve
  shop = Shop.new
  puts "ready"
  $stdout.flush
  parent = Process.ppid
  shop.handle_order while Process.ppid == parent
end

Process.wait if ARGV == ["fork"] && fork
serve
