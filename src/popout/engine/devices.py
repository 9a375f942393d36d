from contextlib import nullcontext as computing_on
