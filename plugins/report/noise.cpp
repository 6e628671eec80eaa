// SPDX-License-Identifier: MIT
#include "plugins/report/noise.h"

#include <cmath>
#include <numbers>

namespace perfplug {
namespace {

// What the other rows' spread counts for, in degrees of freedom, beside a row's own.
constexpr unsigned borrowed_freedom = 4;

// The G statistic of two counts, if chance gives each to the first side with this probability.
double surprise(double first, double second, double probability) {
    const auto term = [&](double count, double part) {
        return count > 0 ? 2 * count * std::log(count / ((first + second) * part)) : 0;
    };
    return term(first, probability) + term(second, 1 - probability);
}

// Both tails of Student's t (Abramowitz and Stegun, 26.7.3 and 26.7.4).
double chance_of_t(double t, unsigned freedom) {
    const double angle = std::atan(std::abs(t) / std::sqrt(freedom)), cosine = std::cos(angle);
    const bool is_odd = freedom % 2;
    double sum = 0, term = is_odd ? cosine : 1;
    for (unsigned power = is_odd; power + 2 <= freedom; power += 2) {
        sum += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    sum *= std::sin(angle);
    return std::max(1 - (is_odd ? 2 * (angle + sum) / std::numbers::pi : sum), 0.0);
}

// The normal deviate with that chance in both tails.
double deviate_for(double chance) {
    double low = 0, high = 40;
    while (high - low > 1e-6) {
        const double middle = (low + high) / 2;
        (std::erfc(middle / std::numbers::sqrt2) > chance ? low : high) = middle;
    }
    return high;
}

} // namespace

NoiseTest::NoiseTest(std::span<const Summary* const> before, const Summary& after, bool is_absolute)
    : is_absolute_(is_absolute), new_count_(after.effective_samples) {
    double whole = 0;
    for (const Summary* old : before) {
        whole += double(old->all.weight) / double(before.size());
        old_count_ += old->effective_samples;
    }
    for (const Summary* old : before)
        scales_.push_back(is_absolute ? double(old->all.weight) / whole : 1);
    if (is_absolute) after_scale_ = double(after.all.weight) / whole;
}

double NoiseTest::mean_before(const Observed& row) const {
    double sum = 0;
    for (size_t run = 0; run < scales_.size(); ++run) sum += row.before[run] * scales_[run];
    return sum / double(scales_.size());
}

// A G-test.
double NoiseTest::chance_by_sampling(const Observed& row) const {
    const double before = mean_before(row);
    const double probability = old_count_ / (old_count_ + new_count_ / after_scale_);
    double g = surprise(before * old_count_, row.after * new_count_, probability);
    if (!is_absolute_)
        g += surprise((1 - before) * old_count_, (1 - row.after) * new_count_, probability);
    return std::erfc(std::sqrt(std::max(g, 0.0) / 2));
}

// Of one old run.
double NoiseTest::sampling_variance(const Observed& row) const {
    const double share = mean_before(row);
    return share * (is_absolute_ ? 1 : 1 - share) * double(scales_.size()) / old_count_;
}

double NoiseTest::variance_of_runs(const Observed& row) const {
    const double mean = mean_before(row);
    double squares = 0;
    for (size_t run = 0; run < scales_.size(); ++run)
        squares += std::pow(row.before[run] * scales_[run] - mean, 2);
    return squares / double(scales_.size() - 1);
}

// Large rows count most, as they do in a gate.
void NoiseTest::learn_spread(std::span<const Observed> rows) {
    if (scales_.size() < 2) return;
    double seen = 0, expected = 0;
    for (const Observed& row : rows) {
        seen += variance_of_runs(row);
        expected += sampling_variance(row);
    }
    if (expected > 0) usual_excess_ = std::max(seen / expected, 1.0);
}

Significance NoiseTest::test(const Observed& row) const {
    const double by_sampling = chance_by_sampling(row), runs = double(scales_.size());
    if (runs < 2) return {by_sampling};
    const unsigned freedom = scales_.size() - 1 + borrowed_freedom;
    const double variance = ((runs - 1) * variance_of_runs(row) +
                             borrowed_freedom * usual_excess_ * sampling_variance(row)) /
                            freedom;
    if (variance <= 0) return {by_sampling};
    const double t = (after(row) - mean_before(row)) / std::sqrt(variance * (1 + 1 / runs));
    return {std::max(by_sampling, chance_of_t(t, freedom)), variance > 2 * sampling_variance(row)};
}

double samples_needed(double chance, double level) {
    return std::pow(deviate_for(level) / deviate_for(chance), 2);
}

} // namespace perfplug
