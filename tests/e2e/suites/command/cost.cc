double Cost() { return 1.00; }
