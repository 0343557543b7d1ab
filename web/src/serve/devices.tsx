// The GPUs that Warpglass knows.
import { useAnswer } from "./answers";

export interface Family {
  name: string;
  title: string;
  vendor: "NVIDIA" | "AMD" | "Intel";
  unit: string;
  warp_sizes: number[];
  largest_group: number;
  registers: { most: number } | null;
  shared_bytes: { most: number };
  products: { name: string }[];
}

export function useFamilies(): { families?: Family[]; failure?: string } {
  const { value, failure } = useAnswer<{ families: Family[] }>("api/devices");
  return { families: value?.families, failure };
}

export function familyOf(families: Family[], device: string): Family | undefined {
  return families.find(
    ({ name, products }) => name === device || products.some((each) => each.name === device),
  );
}

export function DeviceOptions({ families }: { families: Family[] }) {
  return families.map(({ name, title, vendor, products }) => (
    <optgroup key={name} label={`${vendor} ${title}`}>
      <option>{name}</option>
      {products.map((product) => (
        <option key={product.name}>{product.name}</option>
      ))}
    </optgroup>
  ));
}
