#include "solvers/decomposition.hpp"

#include <numeric>
#include <cstdio>
#include <cstdlib>

#include "base/checks.hpp"
#include "base/top_k.hpp"

namespace pvcore {
namespace {
double knob(const char*n,double d){return getenv(n)?atof(getenv(n)):d;}

// The kernel among some of the variables.
template <class T>
class SubKernel final : public KernelRows<T> {
 public:
  SubKernel(KernelRows<T>& whole, const Variables& members) : whole_(whole), members_(members) {}

  T diagonal(Index i) const override { return whole_.diagonal(members_[i]); }
  void select(const Variables& columns) override {
    Variables in_whole;
    for (const Index column : columns) in_whole.push_back(members_[column]);
    whole_.select(in_whole);
  }
  void fill(Index i, T* out) const override { whole_.fill(members_[i], out); }

 private:
  KernelRows<T>& whole_;
  const Variables& members_;
};

// The largest gradients of I_up and the smallest of I_low, in equal numbers; ascending.
Variables worst_violators(const std::vector<SmoVariable>& variables, const Variables& active, Index size) {
  TopK up(size / 2), low(size / 2);
  for (const Index v : active) {
    if (variables[v].in_up()) up.offer(variables[v].gradient, v);
    if (variables[v].in_low()) low.offer(-variables[v].gradient, v);
  }
  Variables chosen;
  for (TopK* side : {&up, &low}) {
    for (const Ranked& item : side->sorted()) chosen.push_back(static_cast<std::int32_t>(item.key));
  }
  std::sort(chosen.begin(), chosen.end());
  chosen.erase(std::unique(chosen.begin(), chosen.end()), chosen.end());
  return chosen;
}

}  // namespace

template <class T>
Index solve_by_decomposition(KernelRows<T>& kernel, std::vector<SmoVariable>& variables,
                             const SmoOptions& options, Buffer<T>& cache_storage,
                             const Execution& execution) {
  Variables active(variables.size());
  std::iota(active.begin(), active.end(), 0);
  Index steps = 0, blocks=0; double entries=0;
  const Index q = knob("Q", 1024); const double share=knob("SH",0.1), spv=knob("SPV",1), omega=knob("OM",1), margin=knob("MG",1);
  while (steps < options.max_steps) {
    GradientRange range;
    for (const Index v : active) range.add(variables[v]);
    if (range.violation() <= options.tol) break;
    const auto settled = [&](Index v) {
      const SmoVariable& x = variables[v];
      if (x.is_free()) return false;
      return (x.in_up() ? range.middle() - x.gradient : x.gradient - range.middle()) > margin * range.violation();
    };
    active.erase(std::remove_if(active.begin(), active.end(), settled), active.end());

    const Variables members = worst_violators(variables, active, q);
    std::vector<SmoVariable> subproblem;
    for (const Index v : members) subproblem.push_back(variables[v]);
    SubKernel<T> sub_kernel(kernel, members);
    const SmoOptions inner{share * range.violation(), std::min<Index>(options.max_steps - steps, spv*q), options.cache_bytes, false};
    const Index taken = solve_smo(sub_kernel, subproblem, inner, cache_storage, execution);
    if (taken == 0) break;
    steps += taken;

    std::vector<Change> changes;
    if (omega != 1) {
      double sum=0,n=0; std::vector<double> extra(members.size());
      auto ok=[&](Index k){ auto&s=subproblem[k]; double e=1.2*(omega-1)*(s.value-variables[members[k]].value); return e!=0 && s.value+e>s.lower && s.value+e<s.upper;};
      double pos=0,neg=0;
      for (Index k = 0; k < length(members); ++k) if(ok(k)) {extra[k]=(omega-1)*(subproblem[k].value-variables[members[k]].value); (extra[k]>0?pos:neg)+=std::abs(extra[k]);}
      (void)sum;(void)n; double b=std::min(pos,neg);
      if(b>0) for (Index k = 0; k < length(members); ++k) subproblem[k].value+=extra[k]*b/(extra[k]>0?pos:neg);
    }
    for (Index k = 0; k < length(members); ++k) {
      double& value = variables[members[k]].value;
      if (subproblem[k].value != value) changes.push_back({members[k], subproblem[k].value - value});
      value = subproblem[k].value;
    }
    update_gradient(kernel, changes, active, variables, execution);
    ++blocks; entries+=double(changes.size())*active.size();
  }
  if(getenv("V")) fprintf(stderr,"  blocks %ld Gentries %.2f active %ld ",blocks,entries/1e9,length(active));
  return steps;
}

template Index solve_by_decomposition(KernelRows<float>&, std::vector<SmoVariable>&, const SmoOptions&, Buffer<float>&, const Execution&);
template Index solve_by_decomposition(KernelRows<double>&, std::vector<SmoVariable>&, const SmoOptions&, Buffer<double>&, const Execution&);

}  // namespace pvcore
