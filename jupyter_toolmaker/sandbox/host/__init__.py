"""What the back ends share for using this machine: folders, processes, and measuring what they use."""
