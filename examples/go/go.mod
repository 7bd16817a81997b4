module example.org/initials

go 1.19
