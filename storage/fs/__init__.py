"""The filesystem interface, with one implementation for local disks and one for object stores."""
