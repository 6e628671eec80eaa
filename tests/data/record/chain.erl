%% SPDX-License-Identifier: MIT
%% main -> outer -> middle -> leaf
-module(chain).
-export([main/0]).
leaf(0, Sum) -> Sum;
leaf(N, Sum) -> leaf(N - 1, (Sum + N) rem 1009).
middle(N) -> 1 + leaf(N, 0).
outer(0, Sum) -> Sum;
outer(Turns, Sum) -> outer(Turns - 1, Sum + middle(200000)).
main() -> halt(0 * outer(200, 0)).
