# For the scripts here, whose first argument is a build folder. Leaves them in a new folder outside the checkout,
# with that build's compiler and flags.
set -euo pipefail
here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
build=$(readlink -f "$1")

cached() { sed -n "s/^$1:[A-Z]*=//p" "$build/CMakeCache.txt"; }
CXX=$(cached CMAKE_CXX_COMPILER) CXXFLAGS=$(cached CMAKE_CXX_FLAGS) CMAKE_GENERATOR=$(cached CMAKE_GENERATOR)
export CXX CXXFLAGS CMAKE_GENERATOR

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cp -r "$here/outside" "$here/fetched" "$here/../../images/samples/card.png" .
set -x

# Builds and runs programs against the halotile in a prefix, with no CUDA toolkit.
consume() {
  local prefix=$1 without=-DCMAKE_DISABLE_FIND_PACKAGE_
  cmake -S outside -B static -DCMAKE_PREFIX_PATH="$prefix" "${without}CUDAToolkit=ON" --fresh
  cmake -S outside -B shared -DCMAKE_PREFIX_PATH="$prefix" "$without"{CUDAToolkit,fmt,hwy,TBB,PNG}=ON --fresh \
    -DSHARED=ON
  for kind in static shared; do
    cmake --build $kind --target filter files
    $kind/filter
    $kind/files
  done
  [[ $(ldd shared/files) == *"$prefix"*libhalotile_io.so* && $(ldd static/files) != *libhalotile* ]]

  local -x PKG_CONFIG_PATH=$prefix/$(cached CMAKE_INSTALL_LIBDIR)/pkgconfig
  $CXX $CXXFLAGS -std=c++20 -c outside/files.cpp $(pkg-config --cflags halotile-io)
  $CXX $CXXFLAGS files.o -o files $(pkg-config --libs halotile-io)
  LD_LIBRARY_PATH=$(pkg-config --variable=libdir halotile) ./files
  $CXX $CXXFLAGS files.o -o files $(pkg-config --libs --static halotile-io | sed -E 's/-l(halotile\w*)/-l:lib\1.a/g')
  ./files
}
