BEGIN {
    srand(seed)
    for (walker = 0; walker < 200; walker++) {
        x = 0
        for (step = 0; step < steps; step++)
            x += rand() < 0.5 ? -1 : 1
        sum += x * x
    }
    printf "{\"squared_distance\": %.10g}\n", sum / 200
}
