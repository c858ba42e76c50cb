"""The network between hosts: one router, with DNS, a packet filter, Toxiproxy and a wire tap."""
