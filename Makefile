# Short names for the usual CMake, CTest and lint commands.
#
#   make                     build into BUILD, which works in place like an installed tree
#   make demo                install missing packages, build, and run an example on 4 ranks
#   make test                install missing packages, build, and run the tests
#   make test-cluster        the long tests across hosts: 64 hosts, and other MPIs; needs root
#   make test-rdma           tests over verbs and NFS in an emulated machine, and over psm3
#   make test-page           install chromium if it is missing, and test a profile's page in it
#   make test-gpu            the tests of GPU buffers on a real GPU; they skip without one
#   make test-sanitize       run the property tests under ASan and UBSan, in BUILD-sanitize
#   make test-threads        run the threaded tests under ThreadSanitizer, in BUILD-threads
#   make test-aarch64        cross-compile the core tests into BUILD-aarch64, and run them under qemu
#   make test-fuzz           fuzz the parsers at length, under ASan and UBSan
#   make test-model          check the models of the shared-memory protocols with spin
#   make test-endurance      1,000 kills, a 20-minute soak, ten million lives, and 1,100 ranks
#   make conformance [PARTS='mpich/pt2pt mpi4py/2'] [HOSTS=2]
#                            get MPICH's and mpi4py's test suites, and run them
#   make install PREFIX=DIR  install a relocatable tree
#   make package [KINDS='tarball wheel deb']
#                            make packages, in BUILD/packages
#   make package-portable    the tarball and the wheel for glibc 2.28, in BUILD-portable/packages
#   make test-packages       install each package, and mpi4py; downloads, and needs root
#   make lint [FILES=PATHS]  check formatting, static analysis, types and layers
#   make bench               time this build
#   make clean

BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
CTEST_FLAGS ?=
FILES ?=
PARTS ?=
HOSTS ?= 1
FUZZ_SCALE ?= 50
KINDS ?= tarball wheel $(if $(shell command -v dpkg-deb),deb)

MAKEFLAGS += --no-print-directory
CTEST = ctest --test-dir "$(BUILD)" --output-on-failure --no-tests=error --output-junit results.xml
SANITIZE = BUILD="$(BUILD)-sanitize" CMAKE_FLAGS="$(CMAKE_FLAGS) -DTUTTI_SANITIZE=address,undefined"
# Not every shell expands the ~ of PREFIX=~/dir.
INSTALL_PREFIX = $(if $(filter ~/%,$(firstword $(PREFIX))),$(HOME)$(PREFIX:~/%=/%),$(PREFIX))

.PHONY: all packages cluster-packages demo test test-cluster test-sanitize install lint bench clean
.PHONY: test-rdma test-page test-gpu test-threads conformance
.PHONY: test-aarch64 test-fuzz test-model test-endurance
.PHONY: product package package-portable test-packages
.NOTPARALLEL:

all:
	cmake -S . -B "$(BUILD)" $(CMAKE_FLAGS)
	cmake --build "$(BUILD)" --parallel $(JOBS)

product:
	cmake -S . -B "$(BUILD)" $(CMAKE_FLAGS)
	cmake --build "$(BUILD)" --parallel $(JOBS) --target product

packages:
	@scripts/install-packages build

# The tests that need these skip themselves without them.
cluster-packages:
	-@scripts/install-packages cluster

demo: packages
	cmake -S . -B "$(BUILD)" $(CMAKE_FLAGS)
	cmake --build "$(BUILD)" --parallel $(JOBS) --target first_look
	"$(BUILD)/bin/mpicc" -O2 examples/pi_quadrature.c -o "$(BUILD)/pi_quadrature" -lm
	echo 10000000 | "$(BUILD)/bin/mpiexec" -n 4 "$(BUILD)/pi_quadrature"

test: packages cluster-packages all
	-@scripts/install-packages build-systems
	$(CTEST) $(CTEST_FLAGS)

test-cluster: packages cluster-packages all
	$(CTEST) -C long -L long $(CTEST_FLAGS)

test-rdma: packages cluster-packages all
	@scripts/install-packages guest
	tests/rdma/run "$(BUILD)"
	tests/guest/nfs "$(BUILD)" || [ $$? = 77 ]
	tests/guest/run --cpus 8 --nodes 4 "$(abspath $(BUILD))/bin/mpiexec" -n 8 \
	    "$(abspath $(BUILD))/tests/test_p2p_near_pages" || [ $$? = 77 ]

test-page: packages all
	-@scripts/install-packages browser
	$(CTEST) -C browser -L browser $(CTEST_FLAGS)

test-gpu: packages all
	TEST_CUDA=real $(CTEST) -L gpu $(CTEST_FLAGS)

test-sanitize: export LSAN_OPTIONS = suppressions="$(CURDIR)/tests/leaks.supp":print_suppressions=0
test-sanitize:
	$(MAKE) test $(SANITIZE) CTEST_FLAGS="-L property $(CTEST_FLAGS)"

test-threads: packages
	cmake -S . -B "$(BUILD)-threads" $(CMAKE_FLAGS) -DTUTTI_SANITIZE=thread
	cmake --build "$(BUILD)-threads" --parallel $(JOBS) --target mpiexec threaded_tests
	ctest --test-dir "$(BUILD)-threads" --output-on-failure --no-tests=error \
	    --output-junit results.xml -L threaded $(CTEST_FLAGS)

test-aarch64: packages
	@scripts/install-packages aarch64
	cmake -S . -B "$(BUILD)-aarch64" $(CMAKE_FLAGS) --toolchain tests/aarch64.cmake
	cmake --build "$(BUILD)-aarch64" --parallel $(JOBS) --target mpiexec core_tests
	ctest --test-dir "$(BUILD)-aarch64" --output-on-failure --no-tests=error -L core \
	    -E '/([6-9]|[0-9][0-9]+)(/|$$)' $(CTEST_FLAGS)

test-fuzz: packages
	cmake -S . -B "$(BUILD)-sanitize" $(CMAKE_FLAGS) -DTUTTI_SANITIZE=address,undefined
	cmake --build "$(BUILD)-sanitize" --parallel $(JOBS) --target mpiexec fuzzers
	FUZZ_SCALE=$(FUZZ_SCALE) ctest --test-dir "$(BUILD)-sanitize" -V -R '^fuzz/|^tools/random' $(CTEST_FLAGS)

test-model:
	@scripts/install-packages model
	tests/model/check --thorough

test-endurance: packages all
	$(CTEST) -V -C endurance -L endurance $(CTEST_FLAGS)

conformance: packages product
	@scripts/install-packages conformance
	set -f; tests/conformance/run "$(BUILD)" --hosts $(HOSTS) $(PARTS)

install: product
	cmake --install "$(BUILD)" --prefix "$(INSTALL_PREFIX)"

package: packages product
	$(if $(filter deb,$(KINDS)),@scripts/install-packages deb)
	python3 -B packaging/make_packages.py "$(BUILD)" $(KINDS)

package-portable: packages
	flags=$$(packaging/old-glibc "$(BUILD)-portable/glibc") && CFLAGS=$$flags \
	    $(MAKE) package BUILD="$(BUILD)-portable" KINDS='tarball wheel'

test-packages: package
	@scripts/install-packages package-tests
	$(CTEST) -C downloads -L downloads $(CTEST_FLAGS)

# clang-tidy reads generated headers, so this builds first.
lint: packages all
	@scripts/install-packages lint
	scripts/lint "$(BUILD)" $(FILES)

bench: all
	bench/compare "$(BUILD)"
	bench/fortran/run "$(BUILD)"
	bench/load/run "$(BUILD)"
	bench/programs/measure "$(BUILD)"
	bench/counts/run "$(BUILD)"
	bench/recovery/run "$(BUILD)"
	bench/sweep/run "$(BUILD)" --steps --ranks 2 8
	bench/sweep/run "$(BUILD)"
	bench/sweep/run "$(BUILD)" --hosts 2 || [ $$? = 77 ] # skipped without root
	bench/links/run "$(BUILD)" || [ $$? = 77 ]

# Only folders that CMake made, whatever BUILD says.
clean:
	@for folder in "$(BUILD)" "$(BUILD)-sanitize" "$(BUILD)-threads" "$(BUILD)-aarch64" \
	    "$(BUILD)-portable"; do \
	    if [ -f "$$folder/CMakeCache.txt" ] && [ ! -f "$$folder/CMakeLists.txt" ]; then \
	        rm -rf "$$folder"; \
	    fi; \
	done
