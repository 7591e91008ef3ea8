CC = mpicc
CFLAGS = -O2

rod: rod.c
