int primes[5] = {2, 3, 5, 7, 11};
int calls;
int *counter = &calls;

int swap(int *a, int *b) {
    int kept = *a;
    *a = *b;
    *b = kept;
    *counter = *counter + 1;
}

int sort(int *items, int count) {
    int i = 1;
    while (i < count) {
        if (i > 0 && items[i] < items[i - 1]) {
            swap(&items[i], items + (i - 1));
            i = i - 1;
            continue;
        }
        i = i + 1;
    }
}

int sum(int *items, int count) {
    int total = 0;
    while (count) total = total + items[count = count - 1];
    return total;
}

// A loop with two ways in, which no structured language can say.
int collatz(int n) {
    int steps = 0;
    if (n % 2) goto odd;
even:
    n = n / 2;
    steps = steps + 1;
    if (n % 2 == 0) goto even;
odd:
    if (n == 1) return steps;
    n = 3 * n + 1;
    steps = steps + 1;
    goto even;
}

test arithmetic {
    assert(2 + 3 * 4 == 14 && -7 % 3 == -1 && -8 >> 1 == -4);
    assert(!0 || 1 / 0);
}

test gotos {
    assert(collatz(27) == 111);
    assert(collatz(6) == 8);
}

test one_function_takes_locals_and_globals {
    int squares[2];
    squares[0] = 9;
    squares[1] = 16;
    assert(sum(squares, 2) == 25);
    assert(sum(primes, 5) == 28);
}

test sorting {
    int items[4];
    int i = 0;
    while (1) {
        if (i == 4) break;
        items[i] = primes[4 - i];
        i = i + 1;
    }
    calls = 0;
    sort(items, 4);
    assert(items[0] == 3 && items[1] == 5 && items[2] == 7 && items[3] == 11);
    assert(calls == 6);
}
